//! The assembler alone, so that fuzzing needs no instrumented build of Cranelift.

#![allow(dead_code, unused_imports)]

#[path = "../../../src/assemble/mod.rs"]
mod assemble;
#[path = "../../../src/error.rs"]
mod error;
#[path = "../../../src/options.rs"]
mod options;

use mipsc_runtime::program::Program;
use options::{Dialect, MemoryLayout, Options};

/// Assembles with the options that the bits of `choice` pick. An included file is the source's second half.
pub fn assemble(source: &[u8], choice: u8) -> Result<Program, String> {
    let dialect = [Dialect::Auto, Dialect::Mars, Dialect::Spim, Dialect::Mipsy][usize::from(choice & 3)];
    let memory = if choice & 0x18 == 0x18 { MemoryLayout::CompactData } else { MemoryLayout::Default };
    let options = Options { delay_slots: choice & 4 != 0, memory, ..Options::default() }.dialect(dialect);
    let files = [assemble::Source { path: "fuzz.s".into(), bytes: source.to_vec() }];
    let result = assemble::assemble(&files, &options, &mut |_| Ok(source[source.len() / 2..].to_vec()));
    result.map(|assembly| assembly.program).map_err(|diagnostics| error::Error::Rejected(diagnostics).to_string())
}
