//! Writing a file so that it appears whole or not at all, and no temporary file is left.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mipsc_core::host::standard_descriptor;
use tempfile::TempDir;

use crate::os::{self, Deferral};

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// A temporary folder. Ctrl-C and other requests to terminate wait until it is gone.
pub struct TemporaryFolder {
    folder: TempDir,
    /// It comes after the folder, so that it is dropped after it.
    _deferral: Deferral,
}

impl TemporaryFolder {
    pub fn inside(parent: &Path) -> io::Result<TemporaryFolder> {
        let deferral = Deferral::start();
        Ok(TemporaryFolder {
            folder: tempfile::Builder::new().prefix(".mipsc").tempdir_in(parent)?,
            _deferral: deferral,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// The folder that holds a file, even if its path names none.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// The regular file that `path` leads to, which need not exist yet. There is none if it leads to a
/// device, a pipe or an open descriptor: renaming a file over one of those would destroy it.
pub fn replaceable_file(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if os::names_a_descriptor(&path) || fs::metadata(&path).is_ok_and(|existing| !existing.is_file()) {
            return None;
        }
        let Ok(target) = fs::read_link(&path) else { return Some(path) };
        path = folder_of(&path).join(target);
    }
    None
}

/// Opening a standard stream again by name would cut short a file that it is redirected to.
fn write_in_place(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match standard_descriptor(path.as_os_str().as_encoded_bytes()) {
        Some(1) => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        Some(2) => io::stderr().write_all(bytes),
        _ => fs::write(path, bytes),
    }
}

/// Writes all of a file or none of it. A link is written through, and stays a link. A file that is
/// there already keeps its permissions, which must allow this.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Some(file) = replaceable_file(path) else { return write_in_place(path, bytes) };
    // A rename is all or nothing, but only within one file system.
    let folder = TemporaryFolder::inside(folder_of(&file))?;
    let draft = folder.path().join("output");
    fs::write(&draft, bytes)?;
    if let Ok(existing) = file.metadata() {
        os::may_write(&file)?;
        fs::set_permissions(&draft, existing.permissions())?;
    }
    fs::rename(draft, file)
}
