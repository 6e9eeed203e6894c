//! Reads source files for the assembler.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use mipsc_runtime::host::confine;
use mipsc_runtime::program::FileAccess;

use crate::assemble::{self, Assembly, Source, limits};
use crate::error::Error;
use crate::options::{MemoryLayout, Options};

/// Reads enough to tell whether the source is too large, and no more.
fn read_source(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limits::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A file named on a command line, where `-` is standard input.
pub fn source(path: &Path) -> Result<Source, Error> {
    let bytes = if path == "-" { read_source(io::stdin()) } else { File::open(path).and_then(read_source) };
    Ok(Source { path: path.to_owned(), bytes: bytes.map_err(|error| Error::Unreadable(path.to_owned(), error))? })
}

fn include(access: &FileAccess, path: &Path) -> io::Result<Vec<u8>> {
    let file = confine::open(access, path, OpenOptions::new().read(true), 0)?;
    // A pipe or a terminal could keep the assembler waiting for ever.
    if file.metadata()?.is_file() { read_source(file) } else { Err(io::Error::other("it is not a regular file")) }
}

pub fn assemble_sources(mut sources: Vec<Source>, options: &Options) -> Result<Assembly, Error> {
    if options.memory != MemoryLayout::Default && (options.devices || options.stack.is_some() || options.heap.is_some())
    {
        return Err(Error::Usage("a compact `--memory` has no room for `--devices`, `--stack` or `--heap`".to_owned()));
    }
    if let Some(entry) = options
        .entry
        .as_ref()
        .filter(|entry| entry.is_empty() || !entry.chars().all(|part| part.is_alphanumeric() || "_.$".contains(part)))
    {
        return Err(Error::Usage(format!("the entry must be a label, not {entry:?}")));
    }
    if let Some(path) = &options.exception_file {
        sources.insert(0, source(path)?);
    }
    assemble::assemble(&sources, options, &mut |path| include(&options.settings.files, path)).map_err(Error::Rejected)
}

pub fn assemble_files(paths: &[PathBuf], options: &Options) -> Result<Assembly, Error> {
    assemble_sources(paths.iter().map(|path| source(path)).collect::<Result<_, _>>()?, options)
}
