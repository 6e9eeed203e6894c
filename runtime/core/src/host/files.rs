//! The files that a program has open. Its descriptors are not the host's.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};

use super::confine;
use crate::platform;
use crate::program::FileAccess;

const FIRST_DESCRIPTOR: u32 = 3;
const MOST_OPEN: usize = 29;

#[derive(Clone, Copy, Default)]
pub struct OpenMode {
    pub read: bool,
    pub write: bool,
    pub append: bool,
    pub create: bool,
    pub truncate: bool,
    pub must_be_new: bool,
    /// Fails if the program has this name open already.
    pub once: bool,
    pub permissions: u32,
}

pub(super) struct Files {
    access: FileAccess,
    open: [Option<(File, Vec<u8>)>; MOST_OPEN],
}

impl Files {
    pub fn new(access: FileAccess) -> Files {
        Files { access, open: Default::default() }
    }

    pub fn open(&mut self, name: &[u8], mode: OpenMode) -> Option<u32> {
        if mode.once && self.open.iter().flatten().any(|(_, open)| open == name) {
            return None;
        }
        let free = self.open.iter().position(Option::is_none)?;
        let path = match &self.access {
            FileAccess::Within(folder) => folder.join(platform::path_from_bytes(name)),
            _ => platform::path_from_bytes(name),
        };
        let mut options = OpenOptions::new();
        options.read(mode.read).write(mode.write);
        if mode.write {
            options.append(mode.append && !mode.truncate).truncate(mode.truncate);
            options.create(mode.create).create_new(mode.must_be_new);
        }
        let file = confine::open(&self.access, &path, &mut options, mode.permissions).ok()?;
        if file.metadata().ok()?.is_dir() {
            return None;
        }
        self.open[free] = Some((file, name.to_vec()));
        Some(free as u32 + FIRST_DESCRIPTOR)
    }

    fn slot(&mut self, descriptor: u32) -> Option<&mut Option<(File, Vec<u8>)>> {
        self.open.get_mut(descriptor.checked_sub(FIRST_DESCRIPTOR)? as usize)
    }

    pub fn read(&mut self, descriptor: u32, size: usize) -> Option<Vec<u8>> {
        let (file, _) = self.slot(descriptor)?.as_mut()?;
        let mut bytes = Vec::new();
        file.take(size as u64).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    pub fn write(&mut self, descriptor: u32, bytes: &[u8]) -> bool {
        self.slot(descriptor).and_then(Option::as_mut).is_some_and(|(file, _)| file.write_all(bytes).is_ok())
    }

    pub fn close(&mut self, descriptor: u32) -> bool {
        self.slot(descriptor).and_then(Option::take).is_some()
    }
}
