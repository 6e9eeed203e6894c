//! The files that mipsc itself writes. Each appears whole or not at all, and no temporary file is left.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mipsc_core::host::standard_descriptor;
use mipsc_native::os::{self, Deferral};
use tempfile::TempDir;

use crate::error::Error;
use crate::load;

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// A temporary folder. Ctrl-C and other requests to terminate wait until it is gone.
pub struct Scratch {
    folder: TempDir,
    /// What an error says could not be written.
    purpose: PathBuf,
    /// It comes after the folder, so that it is dropped after it.
    _deferral: Deferral,
}

impl Scratch {
    pub fn new() -> Result<Scratch, Error> {
        Scratch::inside(&std::env::temp_dir(), &std::env::temp_dir())
    }

    fn inside(parent: &Path, purpose: &Path) -> Result<Scratch, Error> {
        let deferral = Deferral::start();
        let folder = tempfile::Builder::new().prefix(".mipsc").tempdir_in(parent);
        let folder = folder.map_err(|error| Error::Unwritable(purpose.to_owned(), error))?;
        Ok(Scratch { folder, purpose: purpose.to_owned(), _deferral: deferral })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Error> {
        let path = self.path().join(name);
        fs::write(&path, bytes).map(|()| path).map_err(|error| self.unwritable(error))
    }

    /// The error for a file in this folder that could not be written.
    pub fn unwritable(&self, error: io::Error) -> Error {
        Error::Unwritable(self.purpose.clone(), error)
    }
}

/// The regular file that `path` leads to, which need not exist yet. There is none if it leads to a
/// device, a pipe or an open descriptor: renaming a file over one of those would destroy it.
fn replaceable_file(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if os::names_a_descriptor(&path) || fs::metadata(&path).is_ok_and(|existing| !existing.is_file()) {
            return None;
        }
        let Ok(target) = fs::read_link(&path) else { return Some(path) };
        path = load::folder_of(&path).join(target);
    }
    None
}

/// Opening a standard stream again by name would cut short a file that it is redirected to.
fn write_in_place(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    match standard_descriptor(path.as_os_str().as_encoded_bytes()) {
        Some(1) => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        Some(2) => io::stderr().write_all(bytes),
        _ => fs::write(path, bytes),
    }
    .map_err(|error| Error::Unwritable(path.to_owned(), error))
}

/// Writes all of a file or none of it. A link is written through, and stays a link.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    match replaceable_file(path) {
        Some(_) => replace_with(path, |folder| folder.write("output", bytes)),
        None => write_in_place(path, bytes),
    }
}

/// The same, for a file that `make` leaves in a scratch folder.
pub fn replace_with(path: &Path, make: impl FnOnce(&Scratch) -> Result<PathBuf, Error>) -> Result<(), Error> {
    let unwritable = |error| Error::Unwritable(path.to_owned(), error);
    let Some(file) = replaceable_file(path) else {
        let bytes = Scratch::new().and_then(|folder| fs::read(make(&folder)?).map_err(unwritable))?;
        return write_in_place(path, &bytes);
    };
    // A rename is all or nothing, but only within one file system.
    let folder = Scratch::inside(load::folder_of(&file), path)?;
    fs::rename(make(&folder)?, file).map_err(unwritable)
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
