//! What mipsc itself writes: whole files, reports and messages.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use mipsc_core::status;
use mipsc_native::platform::{Deferred, Watch};
use mipsc_native::startup::tell;
use tempfile::TempDir;

use crate::error::Error;
use crate::load;
use mipsc_assemble::Diagnostic;

/// A temporary folder. Ctrl-C waits until it is gone.
pub struct Scratch {
    folder: TempDir,
    /// What an error says could not be written.
    purpose: PathBuf,
    /// After the folder, so that it is dropped last.
    deferred: Option<Deferred>,
}

impl Scratch {
    pub fn new() -> Result<Scratch, Error> {
        Scratch::inside(&std::env::temp_dir(), &std::env::temp_dir())
    }

    fn inside(parent: &Path, purpose: &Path) -> Result<Scratch, Error> {
        let deferred = Some(Deferred::interrupts());
        let folder = tempfile::Builder::new().prefix(".mipsc").tempdir_in(parent);
        let folder = folder.map_err(|error| Error::Unwritable(purpose.to_owned(), error))?;
        Ok(Scratch { folder, purpose: purpose.to_owned(), deferred })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Error> {
        let path = self.path().join(name);
        fs::write(&path, bytes).map(|()| path).map_err(|error| Error::Unwritable(self.purpose.clone(), error))
    }

    /// From now on Ctrl-C only interrupts what is running, and the caller lives to drop the folder.
    pub fn watch(&mut self) -> Watch {
        let watch = Watch::start(None);
        self.deferred = None;
        watch
    }
}

/// Renaming would replace a device or a pipe itself.
fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|existing| !existing.is_file())
}

/// Writes all of a file or none of it.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if is_special(path) {
        return fs::write(path, bytes).map_err(|error| Error::Unwritable(path.to_owned(), error));
    }
    replace_with(path, |folder| folder.write("output", bytes))
}

/// The same, for a file that `make` leaves in a scratch folder.
pub fn replace_with(path: &Path, make: impl FnOnce(&Scratch) -> Result<PathBuf, Error>) -> Result<(), Error> {
    let unwritable = |error| Error::Unwritable(path.to_owned(), error);
    if is_special(path) {
        let bytes = Scratch::new().and_then(|folder| fs::read(make(&folder)?).map_err(unwritable))?;
        return replace(path, &bytes);
    }
    let folder = Scratch::inside(load::folder_of(path), path)?;
    fs::rename(make(&folder)?, path).map_err(unwritable)
}

/// Refuses an output path that is one of the program's sources, or looks like another's.
pub fn protect_sources(path: &Path, sources: &[String]) -> Result<(), Error> {
    let Ok(real) = path.canonicalize() else { return Ok(()) };
    let is_source = sources.iter().any(|source| Path::new(source).canonicalize().is_ok_and(|source| source == real));
    if is_source || (path.is_file() && load::has_source_extension(path)) {
        return Err(Error::Usage(format!(
            "{} is a source file, and will not be overwritten; name another output",
            path.display()
        )));
    }
    Ok(())
}

/// Prints to standard output. If its reader has gone away, this ends the process quietly.
pub fn print(text: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(status::PIPE_CLOSED.into()),
        result => result.map_err(|error| Error::Unwritable(PathBuf::from("standard output"), error)),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), Error> {
    print(serde_json::to_string_pretty(value).map_err(|error| Error::Internal(error.to_string()))? + "\n")
}

pub fn tell_diagnostics(diagnostics: &[Diagnostic]) {
    let in_colour = || io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    diagnostics.iter().for_each(|diagnostic| tell(&format!("{}\n\n", diagnostic.render(in_colour()))));
}

pub fn tell_error(error: &Error) {
    match error {
        Error::Rejected(diagnostics) => tell_diagnostics(diagnostics),
        _ => tell(&format!("{error}\n")),
    }
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
