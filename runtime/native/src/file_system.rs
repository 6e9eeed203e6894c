//! This computer's files and folders, as far as `--files` lets a program reach them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};
use mipsc_core::host::{
    Attempt, Attribute, Change, Errno, FileStatus, FileSystem, FolderEntry, OpenFile, OpenMode, User,
};
use mipsc_core::program::FileAccess;

use crate::confine;
use crate::host::patiently;
use crate::os::{self, errno_of};
use crate::system_file::{SystemFile, set_attribute, status_of};

pub struct SystemFiles;

/// The path of a file that a program names. Under `--files` it is relative to that folder.
fn path_of(access: &FileAccess, name: &[u8]) -> PathBuf {
    match access {
        FileAccess::Within(folder) => folder.join(name.to_path_lossy()),
        _ => name.to_path_lossy().into_owned(),
    }
}

fn followed(access: &FileAccess, name: &[u8]) -> io::Result<PathBuf> {
    confine::allowed(access, &path_of(access, name)).map(|(path, _)| path)
}

/// The real path of a file that a program names, if `access` allows it.
pub fn allowed_path(access: &FileAccess, name: &[u8]) -> Option<PathBuf> {
    followed(access, name).ok()
}

fn name_of(path: &Path) -> Vec<u8> {
    Vec::from_path_lossy(path).into_owned()
}

fn entry_of(entry: io::Result<fs::DirEntry>) -> io::Result<FolderEntry> {
    let entry = entry?;
    // A file may be gone by now, or hidden from this user, and is listed all the same.
    let FileStatus { kind, details, .. } = entry.metadata().map(|found| status_of(&found)).unwrap_or_default();
    Ok(FolderEntry { name: name_of(entry.file_name().as_ref()), kind, inode: details.inode })
}

fn set_by_name(access: &FileAccess, name: &[u8], attribute: Attribute) -> io::Result<()> {
    let (path, links) = confine::allowed(access, &path_of(access, name))?;
    let metadata = path.metadata()?;
    match attribute {
        Attribute::Permissions(bits) => {
            fs::set_permissions(path, os::with_permission_bits(metadata.permissions(), bits))
        }
        // Opening a pipe would wait for its other end.
        _ if !metadata.is_file() && !metadata.is_dir() => Err(io::ErrorKind::InvalidInput.into()),
        Attribute::Size(_) => {
            set_attribute(&os::open_file(&path, OpenMode { write: true, ..OpenMode::default() }, links)?, attribute)
        }
        Attribute::Modified(_) => set_attribute(&os::open_for_times(&path)?, attribute),
    }
}

impl FileSystem for SystemFiles {
    fn open(&self, access: &FileAccess, name: &[u8], mode: OpenMode) -> Attempt<Box<dyn OpenFile>> {
        let file = match mode.is_temporary {
            true => confine::open_temporary(access),
            false => patiently(|| confine::open(access, &path_of(access, name), mode))?,
        };
        Ok(file.and_then(SystemFile::new).map(|file| Box::new(file) as _).map_err(errno_of))
    }

    fn rename(&self, access: &FileAccess, old: &[u8], new: Option<&[u8]>) -> Result<(), Errno> {
        let new = new.map(|new| path_of(access, new));
        confine::rename(access, &path_of(access, old), new.as_deref()).map_err(errno_of)
    }

    fn status(&self, access: &FileAccess, name: &[u8], follows_link: bool) -> Result<FileStatus, Errno> {
        let metadata = match confine::allowed_entry(access, &path_of(access, name)) {
            Ok(entry) if !follows_link => entry.symlink_metadata(),
            _ => followed(access, name).and_then(|path| confine::metadata(access, &path)),
        };
        metadata.map(|metadata| status_of(&metadata)).map_err(errno_of)
    }

    fn list(&self, access: &FileAccess, name: &[u8]) -> Result<Vec<FolderEntry>, Errno> {
        followed(access, name).and_then(|path| path.read_dir()?.map(entry_of).collect()).map_err(errno_of)
    }

    fn read_link(&self, access: &FileAccess, name: &[u8]) -> Result<Vec<u8>, Errno> {
        let path = confine::allowed_entry(access, &path_of(access, name)).or_else(|_| followed(access, name));
        let target = |path: PathBuf| match path.symlink_metadata()?.is_symlink() {
            true => path.read_link(),
            false => Err(io::ErrorKind::InvalidInput.into()),
        };
        path.and_then(target).map(|target| name_of(&target)).map_err(errno_of)
    }

    fn real_path(&self, access: &FileAccess, name: &[u8]) -> Result<Vec<u8>, Errno> {
        followed(access, name).and_then(fs::canonicalize).map(|path| os::unix_form(name_of(&path))).map_err(errno_of)
    }

    fn change(&self, access: &FileAccess, name: &[u8], change: Change) -> Result<(), Errno> {
        let entry = || confine::allowed_entry(access, &path_of(access, name));
        match change {
            // This finds that the folder given to `--files` exists, although its own entry lies outside it.
            Change::MakeFolder => entry().or_else(|_| followed(access, name)).and_then(fs::create_dir),
            Change::RemoveFolder => entry().and_then(fs::remove_dir),
            Change::Set(attribute) => set_by_name(access, name, attribute),
        }
        .map_err(errno_of)
    }

    fn user(&self) -> User {
        os::user()
    }
}
