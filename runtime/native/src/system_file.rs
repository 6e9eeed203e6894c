//! A file of this computer that a program has open.

use std::fs::File;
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
        if !self.is_regular {
            let kind = if self.file.is_terminal() { FileKind::Terminal } else { FileKind::Stream };
            return Ok(FileStatus { kind, ..FileStatus::default() });
        }
        let metadata = self.file.metadata().map_err(errno_of)?;
        let age = metadata.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        Ok(FileStatus {
            kind: FileKind::Regular,
            permissions: os::permission_bits(&metadata.permissions()),
            size: metadata.len(),
            modified: age.map_or(0, |age| age.as_secs() as i64),
        })
    }

    fn set(&mut self, attribute: Attribute) -> Result<(), Errno> {
        match attribute {
            _ if !self.is_regular => return Err(Errno::INVALID),
            Attribute::Permissions(bits) => os::set_permission_bits(&self.file, bits),
            Attribute::Size(size) => self.file.set_len(size),
            Attribute::Modified(seconds) => {
                let time = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.max(0) as u64));
                self.file.set_modified(time.ok_or(Errno::INVALID)?)
            }
        }
        .map_err(errno_of)
    }
}
