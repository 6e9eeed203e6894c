//! Optimised IR to machine code, through Cranelift, and the object file that holds the code.
//!
//! The code needs no relocation: it reaches guest memory, the registers' homes and the runtime all through
//! one pointer, and its calls are relative. So the same bytes can go into an object file or straight into memory.

mod arithmetic;
mod bulk;
mod calls;
mod control;
mod debug;
mod emit;
mod listing;
mod live_ranges;
mod memory;
mod object;
mod origins;
mod translation;
mod x86;

pub use object::object_file;
pub use translation::{Base, Compiled, Translation};
