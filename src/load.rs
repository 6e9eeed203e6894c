//! Reads source files for the assembler.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use mipsc_assemble::{
    Assembly, Diagnostic, Includer, MemoryLayout, Options, Outline, Source, is_executable, limits, replace_tip,
    undefined_name,
};
use mipsc_core::program::{FileAccess, printable};
use mipsc_native::confine;
pub use mipsc_native::files::folder_of;

use crate::error::{Error, shown};
use crate::rehearsal;

/// Reads enough to tell whether the source is too large, and no more.
fn read_source(mut reader: impl Read, likely_size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(likely_size.min(limits::SOURCE_BYTES as u64) as usize + 1);
    reader.by_ref().take(limits::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limits::SOURCE_BYTES && is_executable(&bytes) {
        reader.take((limits::EXECUTABLE_BYTES - limits::SOURCE_BYTES) as u64).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn read_file(file: File) -> io::Result<Vec<u8>> {
    read_source(&file, file.metadata()?.len())
}

/// A file named on a command line, where `-` is standard input.
pub fn source(path: &Path) -> Result<Source, Error> {
    /// Standard input can be read only once, and a restart assembles the program again.
    static PIPED: OnceLock<Vec<u8>> = OnceLock::new();
    let bytes = match PIPED.get() {
        _ if path != "-" => File::open(path).and_then(read_file),
        Some(piped) => Ok(piped.clone()),
        None => read_source(io::stdin(), 0).map(|bytes| PIPED.get_or_init(|| bytes).clone()),
    };
    Ok(Source { path: path.to_owned(), bytes: bytes.map_err(|error| Error::Unreadable(path.to_owned(), error))? })
}

pub fn include(access: &FileAccess, path: &Path) -> io::Result<Vec<u8>> {
    read_file(confine::open_regular(access, path)?)
}

pub fn assemble_sources(sources: Vec<Source>, options: &Options) -> Result<Assembly, Error> {
    assemble_including(sources, options, &mut |path| include(&options.settings.files, path))
}

/// The same, with another way to read the files that `.include` names.
pub fn assemble_including(mut sources: Vec<Source>, options: &Options, includer: Includer) -> Result<Assembly, Error> {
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
    let assembly = mipsc_assemble::assemble(&sources, options, includer).map_err(|mut diagnostics| {
        if options.settings.files == FileAccess::Anywhere {
            point_to_siblings(&mut diagnostics, &sources);
        }
        Error::Rejected(diagnostics)
    })?;
    let in_order =
        |order| mipsc_assemble::assemble(&sources, &Options { order: Some(order), ..options.clone() }, includer).ok();
    let assembly = rehearsal::settle_order(assembly, in_order);
    match (options.display, assembly.program.layout.display) {
        (mipsc_assemble::DisplayChoice::Given(display), None) => {
            Err(Error::Usage(format!("the display's base, {:#010x}, is not in the program's memory", display.base)))
        }
        _ => Ok(assembly),
    }
}

pub fn assemble_files(paths: &[PathBuf], options: &Options) -> Result<Assembly, Error> {
    assemble_sources(paths.iter().map(|path| source(path)).collect::<Result<_, _>>()?, options)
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

/// MARS can assemble all the files of a folder together, so a label that is not defined may be in
/// a file that the user did not think to name. This makes the tip say so.
fn point_to_siblings(diagnostics: &mut [Diagnostic], sources: &[Source]) {
    /// Bounds the time that a large folder takes.
    const MOST_BYTES: u64 = 4 << 20;
    let Some(first) = sources.last().filter(|source| source.path.is_file()) else { return };
    if !diagnostics.iter().any(|diagnostic| undefined_name(diagnostic).is_some()) {
        return;
    }
    let is_named = |path: &PathBuf| sources.iter().any(|source| source.path.file_name() == path.file_name());
    let (mut siblings, mut bytes) = (sources_in(folder_of(&first.path)).unwrap_or_default(), 0);
    siblings.retain(|path| {
        bytes += path.metadata().map_or(0, |metadata| metadata.len());
        bytes <= MOST_BYTES && !is_named(path)
    });
    // A file with its own `main` is another program.
    let outlines = siblings.iter().filter_map(|path| Some((path, Outline::new(&source(path).ok()?))));
    let outlines: Vec<_> = outlines.filter(|(_, outline)| !outline.defines("main")).collect();
    for diagnostic in diagnostics {
        let Some(name) = undefined_name(diagnostic) else { continue };
        if let Some((path, _)) = outlines.iter().find(|(_, outline)| outline.exports(name)) {
            let path = printable(&path.strip_prefix(".").unwrap_or(path).to_string_lossy()).to_string();
            replace_tip(diagnostic, format!("{path} defines it: name that file too"));
        }
    }
}

/// Reads a whole file, unless it has more than `limit` bytes. `purpose` says in the error what that limit is for.
pub fn read_within(path: &Path, limit: u64, purpose: &str) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::Unreadable(path.to_owned(), error))? as u64 > limit {
        return Err(Error::Usage(format!("{} is past the limit of {} MiB for {purpose}", shown(path), limit >> 20)));
    }
    Ok(bytes)
}

/// Reads a file that is to be a debugged program's whole input. The journal must be able to hold it.
pub fn debugger_input(path: &Path) -> Result<Vec<u8>, Error> {
    read_within(path, 32 << 20, "the debugger's input")
}
