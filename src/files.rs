//! The files that mipsc itself writes, and the errors that name them. Each appears whole or not at all.

use std::path::{Path, PathBuf};
use std::{fs, io};

use mipsc_native::files::{self, TemporaryFolder, folder_of, replaceable_file};

use crate::error::Error;
use crate::load;

/// A temporary folder to work in.
pub struct Scratch {
    folder: TemporaryFolder,
    /// What an error says could not be written.
    purpose: PathBuf,
}

impl Scratch {
    pub fn new() -> Result<Scratch, Error> {
        Scratch::inside(&std::env::temp_dir(), &std::env::temp_dir())
    }

    fn inside(parent: &Path, purpose: &Path) -> Result<Scratch, Error> {
        let folder = TemporaryFolder::inside(parent).map_err(|error| Error::Unwritable(purpose.to_owned(), error))?;
        Ok(Scratch { folder, purpose: purpose.to_owned() })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The same path, with no links in it.
    pub fn real_path(&self) -> Result<PathBuf, Error> {
        self.path().canonicalize().map_err(|error| self.unwritable(error))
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

/// Writes all of a file or none of it. A link is written through, and stays a link.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    files::replace(path, bytes).map_err(|error| Error::Unwritable(path.to_owned(), error))
}

/// The same, for a file that `make` leaves in a scratch folder.
pub fn replace_with(path: &Path, make: impl FnOnce(&Scratch) -> Result<PathBuf, Error>) -> Result<(), Error> {
    let unwritable = |error| Error::Unwritable(path.to_owned(), error);
    let Some(file) = replaceable_file(path) else {
        let bytes = Scratch::new().and_then(|folder| fs::read(make(&folder)?).map_err(unwritable))?;
        return replace(path, &bytes);
    };
    // A rename is all or nothing, but only within one file system.
    let folder = Scratch::inside(folder_of(&file), path)?;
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
