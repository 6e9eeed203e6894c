//! A file of this computer that a program has open.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Read, Seek, SeekFrom, Write};
use std::time::{Duration, SystemTime};

use mipsc_core::host::{Attempt, Attribute, Errno, FileKind, FileStatus, OpenFile};

use crate::host::{patiently, write_all};
use crate::os::{self, errno_of};

/// The most that one read takes from a pipe or a device.
const LARGEST_PIECE: usize = 1 << 20;

pub(crate) struct SystemFile {
    file: File,
    is_regular: bool,
}

impl SystemFile {
    pub fn new(file: File) -> io::Result<SystemFile> {
        let kind = file.metadata().map(|metadata| metadata.file_type()).ok();
        if kind.is_some_and(|kind| kind.is_dir()) {
            return Err(ErrorKind::IsADirectory.into());
        }
        Ok(SystemFile { file, is_regular: kind.is_some_and(|kind| kind.is_file()) })
    }
}

impl OpenFile for SystemFile {
    /// A pipe or a terminal gives what it has ready, because its other end may be waiting for a reply.
    fn read(&mut self, size: usize) -> Attempt<Vec<u8>> {
        if self.is_regular {
            let mut bytes = Vec::new();
            return Ok((&self.file).take(size as u64).read_to_end(&mut bytes).map(|_| bytes).map_err(errno_of));
        }
        let mut bytes = vec![0; size.min(LARGEST_PIECE)];
        Ok(patiently(|| self.file.read(&mut bytes))?.map(|count| bytes[..count].to_vec()).map_err(errno_of))
    }

    fn write(&mut self, bytes: &[u8]) -> Attempt<()> {
        Ok(write_all(bytes, |bytes| self.file.write(bytes))?.map_err(errno_of))
    }

    fn seek(&mut self, to: SeekFrom) -> Result<u64, Errno> {
        if self.is_regular { self.file.seek(to).map_err(errno_of) } else { Err(Errno::CANNOT_SEEK) }
    }

    fn status(&self) -> Result<FileStatus, Errno> {
        let status = self.file.metadata().map(|metadata| status_of(&metadata));
        Ok(match status {
            _ if self.is_regular => status.map_err(errno_of)?,
            // Windows has no metadata for some consoles and pipes.
            _ if self.file.is_terminal() => FileStatus { kind: FileKind::Terminal, ..status.unwrap_or_default() },
            _ => status.ok().filter(|status| status.kind != FileKind::Regular).unwrap_or_default(),
        })
    }

    fn set(&mut self, attribute: Attribute) -> Result<(), Errno> {
        if self.is_regular { set_attribute(&self.file, attribute).map_err(errno_of) } else { Err(Errno::INVALID) }
    }
}

pub(crate) fn status_of(metadata: &Metadata) -> FileStatus {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => FileKind::Regular,
        kind if kind.is_dir() => FileKind::Folder,
        kind if kind.is_symlink() => FileKind::Link,
        kind if os::is_device_kind(kind) => FileKind::Device,
        _ => FileKind::Stream,
    };
    let age = metadata.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    FileStatus {
        kind,
        permissions: os::permission_bits(metadata),
        size: metadata.len(),
        modified: age.map_or(0, |age| age.as_secs() as i64),
        details: os::details_of(metadata),
    }
}

pub(crate) fn set_attribute(file: &File, attribute: Attribute) -> io::Result<()> {
    match attribute {
        Attribute::Permissions(bits) => {
            file.set_permissions(os::with_permission_bits(file.metadata()?.permissions(), bits))
        }
        Attribute::Size(size) => file.set_len(size),
        Attribute::Modified(seconds) => {
            let time = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.max(0) as u64));
            file.set_modified(time.ok_or(ErrorKind::InvalidInput)?)
        }
    }
}
