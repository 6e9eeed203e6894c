//! An open file whose bytes are in memory, for a host that must not change real files, or has none.

use std::cell::{Cell, RefCell};
use std::io::SeekFrom;
use std::rc::Rc;

use super::{Attempt, Attribute, Errno, FileDetails, FileKind, FileStatus, OpenFile, OpenMode, User};

#[derive(Default)]
pub struct Contents {
    pub bytes: Vec<u8>,
    /// How many of the bytes were there before the run, if it has only added to them.
    pub untouched: Option<usize>,
}

impl Contents {
    pub fn status(&self, owner: User) -> FileStatus {
        let size = self.bytes.len() as u64;
        // No two of these have one address, and no real file is on device 0.
        let inode = std::ptr::from_ref(self).addr() as u64 & 0x7fff_ffff;
        let details = FileDetails { device: 0, inode, links: 1, owner, blocks: size.div_ceil(512) };
        FileStatus { kind: FileKind::Regular, permissions: 0o644, size, modified: 0, details }
    }
}

pub struct MemoryFile {
    contents: Rc<RefCell<Contents>>,
    position: u64,
    mode: OpenMode,
    owner: User,
    /// How much the run may add to all its files, and how much it has.
    most_added: u64,
    added: Rc<Cell<u64>>,
}

impl MemoryFile {
    pub fn new(
        contents: Rc<RefCell<Contents>>,
        mode: OpenMode,
        owner: User,
        most_added: u64,
        added: Rc<Cell<u64>>,
    ) -> MemoryFile {
        MemoryFile { contents, position: 0, mode, owner, most_added, added }
    }

    fn size(&self) -> u64 {
        self.contents.borrow().bytes.len() as u64
    }

    fn resize(&self, size: u64) -> Result<(), Errno> {
        let added = self.added.get().saturating_add(size.saturating_sub(self.size()));
        if added > self.most_added {
            return Err(Errno::NO_SPACE);
        }
        self.added.set(added);
        self.contents.borrow_mut().bytes.resize(size as usize, 0);
        Ok(())
    }
}

impl OpenFile for MemoryFile {
    fn read(&mut self, size: usize) -> Attempt<Vec<u8>> {
        let rest = &self.contents.borrow().bytes[self.position.min(self.size()) as usize..];
        let bytes = rest[..size.min(rest.len())].to_vec();
        self.position += bytes.len() as u64;
        Ok(Ok(bytes))
    }

    fn write(&mut self, bytes: &[u8]) -> Attempt<()> {
        let start = if self.mode.append { self.size() } else { self.position };
        let end = start.saturating_add(bytes.len() as u64);
        Ok(self.resize(end.max(self.size())).map(|()| {
            self.contents.borrow_mut().bytes[start as usize..end as usize].copy_from_slice(bytes);
            self.position = end;
        }))
    }

    fn seek(&mut self, to: SeekFrom) -> Result<u64, Errno> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.size().checked_add_signed(offset),
        };
        self.position = position.ok_or(Errno::INVALID)?;
        Ok(self.position)
    }

    fn status(&self) -> Result<FileStatus, Errno> {
        Ok(self.contents.borrow().status(self.owner))
    }

    /// There are only contents, so this takes permissions and times as a FAT disk does, and keeps none.
    fn set(&mut self, attribute: Attribute) -> Result<(), Errno> {
        let Attribute::Size(size) = attribute else { return Ok(()) };
        if !self.mode.write {
            return Err(Errno::INVALID);
        }
        self.resize(size).map(|()| self.contents.borrow_mut().untouched = None)
    }
}
