//! `--files`: which paths a program may open.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

use crate::platform;
use crate::program::FileAccess;

fn refused(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, why)
}

/// Opens `path` if `access` allows it. `mode` is for a new file.
///
/// Links and `..` are resolved before the check. A guest cannot make links, so it cannot change
/// the answer between the check and the open.
pub fn open(access: &FileAccess, path: &Path, options: &mut OpenOptions, mode: u32) -> io::Result<File> {
    let folder = match access {
        FileAccess::Anywhere => return platform::open_file(path, options, mode, true),
        FileAccess::Nowhere => return Err(refused("`--files none` allows no files")),
        FileAccess::Within(folder) => folder.canonicalize()?,
    };
    let path = std::path::absolute(path)?;
    // A file yet to be made has no real path, but its folder has.
    let real = path.canonicalize().or_else(|error| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok(parent.canonicalize()?.join(name)),
        _ => Err(error),
    })?;
    if !real.starts_with(folder) {
        return Err(refused("it is outside the folder given to `--files`"));
    }
    // What is still a link here is a dangling one, which could create a file anywhere.
    platform::open_file(&real, options, mode, false)
}
