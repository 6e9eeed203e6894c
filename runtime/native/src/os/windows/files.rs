//! Files, and the names that Windows gives a meaning of its own.

use std::fs::{File, FileType, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::os::windows::io::AsHandle;
use std::path::{Component, Path};

use mipsc_core::host::{Errno, FileDetails, OpenMode, User};
use windows_sys::Win32::Foundation::{ERROR_OPERATION_ABORTED, GENERIC_READ};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_WRITE_ATTRIBUTES,
};

use crate::os::Links;

/// A nudge cancels the call that a thread is blocked in.
pub fn is_interrupted(error: &io::Error) -> bool {
    error.kind() == ErrorKind::Interrupted || error.raw_os_error() == Some(ERROR_OPERATION_ABORTED as i32)
}

pub fn errno_of(error: io::Error) -> Errno {
    error.kind().into()
}

pub fn standard_input() -> io::Result<File> {
    io::stdin().as_handle().try_clone_to_owned().map(File::from)
}

/// Of Unix's permissions, Windows has only that to write.
pub fn permission_bits(metadata: &Metadata) -> u32 {
    match metadata.permissions().readonly() {
        _ if metadata.is_dir() => 0o777,
        true => 0o444,
        false => 0o666,
    }
}

pub fn with_permission_bits(mut permissions: Permissions, bits: u32) -> Permissions {
    permissions.set_readonly(bits & 0o200 == 0);
    permissions
}

pub fn is_device_kind(_: FileType) -> bool {
    false
}

/// The standard library does not give a file's number, so the time of its making stands for that.
pub fn details_of(metadata: &Metadata) -> FileDetails {
    let inode = metadata.creation_time() ^ metadata.len().rotate_right(16);
    FileDetails { device: 1, inode, links: 1, owner: user(), blocks: metadata.len().div_ceil(512) }
}

/// This is the first ordinary user of most Linux systems.
pub fn user() -> User {
    User { id: 1000, group: 1000 }
}

pub fn open_for_times(path: &Path) -> io::Result<File> {
    OpenOptions::new().access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

/// An absolute path as a Linux program expects it. Windows takes it to be on the working folder's drive.
pub fn unix_form(path: Vec<u8>) -> Vec<u8> {
    let rest = path.iter().position(|&byte| byte == b':').map_or(&path[..], |colon| &path[colon + 1..]);
    rest.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect()
}

/// Fails if a file is marked as read-only. On a folder, that mark forbids nothing.
pub fn may_write(path: &Path) -> io::Result<()> {
    let metadata = path.metadata()?;
    if metadata.is_file() && metadata.permissions().readonly() {
        Err(ErrorKind::PermissionDenied.into())
    } else {
        Ok(())
    }
}

pub fn open_file(path: &Path, mode: OpenMode, links: Links) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(mode.read).write(mode.write).create(mode.create).create_new(mode.must_be_new);
    if mode.write {
        options.append(mode.append && !mode.truncate).truncate(mode.truncate);
    } else {
        // The standard library creates a file only for a writer, so this asks as one, for no more than a reader gets.
        options.write(true).access_mode(GENERIC_READ);
    }
    if links == Links::Refuse {
        options.custom_flags(FILE_FLAG_OPEN_REPARSE_POINT);
    }
    options.open(path)
}

pub fn create_executable(path: &Path) -> io::Result<File> {
    File::create(path)
}

/// Whether a name is a device's in any folder and with any extension, as `NUL` and `com1.txt` are.
fn is_device(name: &str) -> bool {
    let stem = name.split(['.', ':']).next().unwrap_or(name).trim_end().to_uppercase();
    let is_port = |kind: &str| {
        stem.strip_prefix(kind).is_some_and(|rest| "0123456789¹²³".contains(rest) && rest.chars().count() == 1)
    };
    ["NUL", "CON", "PRN", "AUX", "CONIN$", "CONOUT$"].contains(&stem.as_str()) || is_port("COM") || is_port("LPT")
}

/// Whether a path stands for a device, so that it cannot be replaced by renaming.
pub fn names_a_descriptor(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_device(&name.to_string_lossy()))
}

/// Whether merely looking up this absolute path could reach beyond `folder`. That is so for another
/// drive or server, which the lookup would contact, for a device, and for a file's hidden streams.
pub fn is_unsafe_to_resolve(path: &Path, folder: &Path) -> bool {
    let root = |path: &Path| path.components().next().map(|root| root.as_os_str().to_ascii_lowercase());
    let is_special = |part: Component| match part {
        Component::Normal(name) => name.to_str().is_none_or(|name| name.contains(':') || is_device(name)),
        _ => false,
    };
    root(path) != root(folder) || path.components().any(is_special)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This only compares names, so it contacts no server.
    #[test]
    fn another_server_or_drive_is_refused_before_any_lookup() {
        let is_unsafe = |path: &str, folder: &str| is_unsafe_to_resolve(Path::new(path), Path::new(folder));
        for path in [r"\\server\share\x", r"\\?\UNC\server\share\x", r"\\.\pipe\x", r"D:\box\x", r"C:\box\lpt1.s"] {
            assert!(is_unsafe(path, r"C:\box"), "{path}");
        }
        assert!(!is_unsafe(r"c:\box\com10", r"C:\box") && !is_unsafe(r"\\server\share\box\x", r"\\server\share\box"));
    }
}
