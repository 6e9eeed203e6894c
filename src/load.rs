//! Reads source files for the assembler.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use mipsc_core::program::FileAccess;
use mipsc_native::confine;

use crate::error::Error;
use mipsc_assemble::{Assembly, Source, limits};
use mipsc_assemble::{MemoryLayout, Options};

/// Reads enough to tell whether the source is too large, and no more.
fn read_source(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1 << 14);
    reader.take(limits::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A file named on a command line, where `-` is standard input.
pub fn source(path: &Path) -> Result<Source, Error> {
    let bytes = if path == "-" { read_source(io::stdin()) } else { File::open(path).and_then(read_source) };
    Ok(Source { path: path.to_owned(), bytes: bytes.map_err(|error| Error::Unreadable(path.to_owned(), error))? })
}

fn include(access: &FileAccess, path: &Path) -> io::Result<Vec<u8>> {
    read_source(confine::open_regular(access, path)?)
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
    mipsc_assemble::assemble(&sources, options, &mut |path| include(&options.settings.files, path))
        .map_err(Error::Rejected)
}

pub fn assemble_files(paths: &[PathBuf], options: &Options) -> Result<Assembly, Error> {
    assemble_sources(paths.iter().map(|path| source(path)).collect::<Result<_, _>>()?, options)
}

/// The folder that holds a file, even if its path names none.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

pub fn has_source_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["s", "asm", "mips"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// The files of a folder that are not hidden, in order of name.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let listed = folder
        .read_dir()
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>());
    let mut files = listed.map_err(|error| Error::Unreadable(folder.to_owned(), error))?;
    files.retain(|file| {
        file.is_file() && !file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    });
    files.sort();
    Ok(files)
}

pub fn sources_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    Ok(files_in(folder)?.into_iter().filter(|file| has_source_extension(file)).collect())
}

/// The files of one program, found in a folder: those that no other includes, with `main` first.
pub fn without_included(paths: &[PathBuf]) -> Result<Vec<Source>, Error> {
    let mut sources = Vec::new();
    for path in paths {
        sources.push(source(path)?);
        if sources.iter().map(|source| source.bytes.len()).sum::<usize>() > limits::SOURCE_BYTES {
            return Ok(sources);
        }
    }
    let lines = |source: &Source| {
        String::from_utf8_lossy(&source.bytes).lines().map(|line| line.trim_start().to_owned()).collect::<Vec<String>>()
    };
    let includes: Vec<String> = sources.iter().flat_map(lines).filter(|line| line.starts_with(".include")).collect();
    let is_included = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        paths.len() > 1
            && includes
                .iter()
                .any(|line| line.split('"').nth(1).is_some_and(|named| named.trim_start_matches("./") == name))
    };
    sources.retain(|source| !is_included(&source.path));
    sources.sort_by_cached_key(|source| !lines(source).iter().any(|line| line.starts_with("main:")));
    Ok(sources)
}
