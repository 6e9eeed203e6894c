//! `--files`: which paths a program may open.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use mipsc_core::host::OpenMode;
use mipsc_core::program::FileAccess;

use crate::os::{self, Links};

fn refused(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, why)
}

/// The path to open, if `access` allows `path`.
///
/// Links and `..` are resolved before the check. A guest cannot make links, so it cannot change
/// the answer between the check and the open.
pub(crate) fn allowed(access: &FileAccess, path: &Path) -> io::Result<(PathBuf, Links)> {
    let folder = match access {
        FileAccess::Anywhere => return Ok((path.to_owned(), Links::Follow)),
        FileAccess::Nowhere => return Err(refused("`--files none` allows no files")),
        FileAccess::Within(folder) => folder,
    };
    let outside = || refused("it is outside the folder given to `--files`");
    let path = std::path::absolute(path)?;
    if os::is_unsafe_to_resolve(&path, &std::path::absolute(folder)?) {
        return Err(outside());
    }
    // A file yet to be made has no real path, but its folder has.
    let real = path.canonicalize().or_else(|error| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok(parent.canonicalize()?.join(name)),
        _ => Err(error),
    });
    // The cause of a failure must not tell the program which folders exist outside its own.
    let nearest = || path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
    let reached = real.as_ref().ok().cloned().or_else(nearest).ok_or_else(outside)?;
    if !reached.starts_with(folder.canonicalize()?) {
        return Err(outside());
    }
    // What is still a link here is a dangling one, which could create a file anywhere.
    Ok((real?, Links::Refuse))
}

/// The same for a folder's entry itself, which is not followed if it is a link.
pub(crate) fn allowed_entry(access: &FileAccess, path: &Path) -> io::Result<PathBuf> {
    match (access, path.parent().zip(path.file_name())) {
        (FileAccess::Anywhere, _) => Ok(path.to_owned()),
        (FileAccess::Within(folder), Some((parent, name))) if !os::is_unsafe_to_resolve(path, folder) => {
            Ok(allowed(access, parent)?.0.canonicalize()?.join(name))
        }
        _ => Err(refused("`--files` does not allow it")),
    }
}

/// What is at a path that [`allowed`] has given. A link that is still there leads to nothing that may be looked at.
pub(crate) fn metadata(access: &FileAccess, path: &Path) -> io::Result<Metadata> {
    if *access != FileAccess::Anywhere && path.is_symlink() {
        Err(io::ErrorKind::NotFound.into())
    } else {
        path.metadata()
    }
}

/// Opens `path` if `access` allows it. For a pipe this waits for the other end, until a signal comes.
pub(crate) fn open(access: &FileAccess, path: &Path, mode: OpenMode) -> io::Result<File> {
    let (path, links) = allowed(access, path)?;
    os::open_file(&path, mode, links)
}

/// Makes a file with no name, in a folder that `access` allows.
pub(crate) fn open_temporary(access: &FileAccess) -> io::Result<File> {
    match access {
        FileAccess::Anywhere => tempfile::tempfile(),
        FileAccess::Within(folder) => tempfile::tempfile_in(folder),
        FileAccess::Nowhere => Err(refused("`--files none` allows no files")),
    }
}

/// Opens a regular file to read, if `access` allows it. A pipe or a terminal is refused, because it
/// could keep the reader waiting for ever.
pub fn open_regular(access: &FileAccess, path: &Path) -> io::Result<File> {
    let (path, links) = allowed(access, path)?;
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    os::open_file(&path, OpenMode { read: true, ..OpenMode::default() }, links)
}

/// Gives a file a new name, or with `None` removes it, if `access` allows both paths.
/// Under `--files`, folders and links are refused, because moving one could change what another path leads to.
pub(crate) fn rename(access: &FileAccess, old: &Path, new: Option<&Path>) -> io::Result<()> {
    let (real, _) = allowed(access, old)?;
    if *access != FileAccess::Anywhere && (!old.symlink_metadata()?.is_file() || new.is_some_and(Path::is_symlink)) {
        return Err(refused("it is not a regular file"));
    }
    match new {
        Some(new) => std::fs::rename(real, allowed(access, new)?.0),
        None => std::fs::remove_file(real),
    }
}
