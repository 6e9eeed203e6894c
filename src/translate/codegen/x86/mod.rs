//! A last pass over x86-64 machine code, for what Cranelift does not do. No other host gets one.
//!
//! [`decode`] finds the instructions, [`peephole`] drops some of them, and [`layout`] puts the rest together
//! again, with short jumps where they reach and with padding where it helps.

mod decode;
mod layout;
mod peephole;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;

use std::ops::Range;

pub use layout::Rewritten;

/// `spans` are the stretches of code that have one source location each. They show where jump tables end.
pub fn improve(code: &[u8], spans: &[Range<u32>]) -> Result<Rewritten, String> {
    let mut items = decode::decode(code, spans)?;
    peephole::simplify(&mut items);
    Ok(layout::lay_out(code, &items))
}
