//! What the fuzz targets share.

use mipsc_assemble::{Dialect, MemoryLayout, Options, Source};
use mipsc_core::program::Program;

/// Assembles with the options that the bits of `choice` pick. An included file is the source's second half.
pub fn assemble(source: &[u8], choice: u8) -> Result<Program, String> {
    let dialect = [Dialect::Auto, Dialect::Mars, Dialect::Spim, Dialect::Mipsy][usize::from(choice & 3)];
    let memory = if choice & 0x18 == 0x18 { MemoryLayout::CompactData } else { MemoryLayout::Default };
    let options = Options { delay_slots: choice & 4 != 0, memory, ..Options::default() }.dialect(dialect);
    let files = [Source { path: "fuzz.s".into(), bytes: source.to_vec() }];
    let result = mipsc_assemble::assemble(&files, &options, &mut |_| Ok(source[source.len() / 2..].to_vec()));
    result.map(|assembly| assembly.program).map_err(|diagnostics| diagnostics.iter().map(ToString::to_string).collect())
}
