//! A last pass over x86-64 machine code, for what Cranelift does not do. No other host gets one.
//!
//! [`decode`] finds the instructions, [`base`] and [`peephole`] drop some of them, [`dispatch`] copies others, and
//! [`layout`] puts them together again, with short jumps where they reach and with padding where it helps.

mod base;
mod decode;
mod dispatch;
mod layout;
mod liveness;
mod peephole;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;

use std::ops::Range;

use cranelift_codegen::isa::TargetIsa;
use target_lexicon::Architecture;

pub use layout::Rewritten;

use crate::translate::ir::Mode;

/// Whether the frame pointer holds the base of guest memory. A debugger needs a true one.
pub fn has_base_in_frame_pointer(isa: &dyn TargetIsa, mode: Mode) -> bool {
    isa.triple().architecture == Architecture::X86_64 && mode != Mode::Debug
}

/// `spans` are the stretches of code that have one source location each. They show where jump tables end.
pub fn improve(code: &[u8], spans: &[Range<u32>], has_base_in_frame_pointer: bool) -> Result<Rewritten, String> {
    let mut items = decode::decode(code, spans)?;
    if has_base_in_frame_pointer {
        base::keep_in_frame_pointer(&mut items)?;
    }
    peephole::simplify(&mut items);
    Ok(layout::lay_out(code, &dispatch::copy_into_cases(&items)))
}
