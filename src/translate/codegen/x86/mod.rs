//! A last pass over x86-64 machine code, for what Cranelift does not do. No other host gets one.
//!
//! [`decode`] finds the instructions. [`frame`], [`base`], [`peephole`], [`copies`] and [`dead_moves`] drop some of them,
//! and [`dispatch`] copies others. [`layout`] puts them together again, with short jumps where they reach and with padding
//! where it helps.
//!
//! Cranelift promises nothing about the shape of its code, so each step checks what it relies on. If a check fails,
//! the program is translated again without this pass.

mod base;
mod copies;
mod dead_moves;
mod decode;
mod dispatch;
mod frame;
mod layout;
mod liveness;
mod peephole;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;

use std::ops::Range;

pub use layout::Rewritten;
use liveness::Liveness;

/// `spans` are the stretches of code that have one source location each. They show where jump tables end.
///
/// The error says which assumption about Cranelift's code does not hold.
pub fn improve(code: &[u8], spans: &[Range<u32>], is_trampoline: bool) -> Result<Rewritten, String> {
    let mut items = decode::decode(code, spans)?;
    let liveness = Liveness::new(&items);
    frame::check(&items)?;
    copies::check(&items)?;
    base::bypass_copies(&mut items, &liveness);
    peephole::simplify(&mut items, &liveness);
    let usages = copies::propagate(&mut items);
    dead_moves::remove(&mut items, usages);
    if is_trampoline { frame::point_at_base(&mut items) } else { frame::drop_pointer(&mut items) }?;
    Ok(layout::lay_out(code, &dispatch::copy_into_cases(items)))
}
