//! What an executable carries beside its code: the program and the tables.
//!
//! The mipsc that writes an image also supplies the runtime that reads it, so the form has no version.

use mipsc_core::program::Program;

use crate::contract::Tables;

/// The start of the symbol `mipsc_image`. The body follows it.
#[repr(C)]
pub struct Header {
    pub code_size: u64,
    pub body_size: u64,
}

/// The bytes of the symbol `mipsc_image`, which must be aligned to 8.
pub fn encode(code_size: usize, program: &Program, tables: &Tables) -> Vec<u8> {
    let body = postcard::to_allocvec(&(program, tables)).expect("a vector has room for anything");
    [&(code_size as u64).to_le_bytes()[..], &(body.len() as u64).to_le_bytes(), &body].concat()
}

pub(crate) fn decode(body: &[u8]) -> Option<(Program, Tables)> {
    postcard::from_bytes(body).ok()
}
