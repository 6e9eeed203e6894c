//! The files that one run writes. They are kept in memory, so the run sees the real files as they were, with
//! only its own changes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{Cursor, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mipsc_core::host::{OpenFile, OpenMode};
use mipsc_core::program::FileAccess;
use mipsc_core::stop::Stop;
use mipsc_native::host::allowed_path;

use crate::error::shown;

const LARGEST_FILE: u64 = 256 << 20;

/// What a run did to a file.
pub enum Change {
    Replaced(Vec<u8>),
    Appended(Vec<u8>),
    Removed,
}

#[derive(Default)]
struct Contents {
    bytes: Vec<u8>,
    /// How many of the bytes are the real file's, if the run has only added to them.
    untouched: Option<usize>,
}

type Shared = Rc<RefCell<Contents>>;

/// For each real path, the run's copy, or `None` if the run has removed the file.
#[derive(Default)]
pub struct PrivateFiles(RefCell<BTreeMap<PathBuf, Option<Shared>>>);

/// The real path of a regular file that `access` allows, or of one that could be made.
fn real_path(access: &FileAccess, name: &[u8]) -> Option<PathBuf> {
    let path = allowed_path(access, name)?;
    let in_folder = || Some(crate::load::folder_of(&path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).filter(|real| real.is_file() || !real.exists())
}

impl PrivateFiles {
    /// The path to give to `open`. There is none if the real file will do, as a device or a file that is only read will.
    pub(super) fn path_for(&self, access: &FileAccess, name: &[u8], mode: OpenMode) -> Option<PathBuf> {
        real_path(access, name).filter(|path| mode.write || mode.create || self.0.borrow().contains_key(path))
    }

    /// The run's copy of a file that exists. The real file is read only if the caller `needs_bytes`.
    fn existing(&self, path: &Path, needs_bytes: bool) -> Result<Option<Shared>, Stop> {
        if let Some(known) = self.0.borrow().get(path) {
            return Ok(known.clone());
        }
        let Ok(metadata) = path.metadata() else { return Ok(None) };
        if needs_bytes && metadata.len() > LARGEST_FILE {
            let limit = LARGEST_FILE >> 20;
            return Err(Stop::System(format!("{} is past the {limit} MiB that a run may change", shown(path))));
        }
        let bytes = if needs_bytes { std::fs::read(path).ok() } else { Some(Vec::new()) };
        Ok(bytes.map(|bytes| Rc::new(RefCell::new(Contents { untouched: Some(bytes.len()), bytes }))))
    }

    pub(super) fn open(&self, path: PathBuf, mode: OpenMode) -> Result<Option<Box<dyn OpenFile>>, Stop> {
        let truncates = mode.write && mode.truncate;
        let copy = match self.existing(&path, !truncates)? {
            Some(_) if mode.must_be_new => return Ok(None),
            Some(copy) => copy,
            None if mode.create => Rc::new(RefCell::new(Contents {
                bytes: Vec::new(),
                untouched: (!self.0.borrow().contains_key(&path)).then_some(0),
            })),
            None => return Ok(None),
        };
        if truncates {
            copy.take();
        } else if mode.write && !mode.append {
            copy.borrow_mut().untouched = None;
        }
        self.0.borrow_mut().insert(path, Some(Rc::clone(&copy)));
        Ok(Some(Box::new(Opened { copy, position: 0, mode })))
    }

    /// Gives a file a new name, or with `None` removes it.
    pub(super) fn rename(&self, access: &FileAccess, old: &[u8], new: Option<&[u8]>) -> Option<()> {
        let old = real_path(access, old)?;
        let new = new.map_or(Some(None), |new| real_path(access, new).map(Some))?;
        let copy = self.existing(&old, new.is_some()).ok()??;
        copy.borrow_mut().untouched = None;
        let mut copies = self.0.borrow_mut();
        copies.insert(old, None);
        copies.extend(new.map(|new| (new, Some(copy))));
        Some(())
    }

    pub fn take_changes(&self) -> Vec<(PathBuf, Change)> {
        let change = |copy: Option<Shared>| match copy.map(|copy| copy.take()) {
            Some(Contents { mut bytes, untouched: Some(length) }) => Change::Appended(bytes.split_off(length)),
            Some(Contents { bytes, untouched: None }) => Change::Replaced(bytes),
            None => Change::Removed,
        };
        self.0.take().into_iter().map(|(path, copy)| (path, change(copy))).collect()
    }
}

struct Opened {
    copy: Shared,
    position: u64,
    mode: OpenMode,
}

impl Opened {
    fn with_cursor<T>(&mut self, work: impl FnOnce(&mut Cursor<&mut Vec<u8>>) -> std::io::Result<T>) -> Option<T> {
        let mut copy = self.copy.borrow_mut();
        let mut cursor = Cursor::new(&mut copy.bytes);
        cursor.set_position(self.position);
        let result = work(&mut cursor).ok();
        self.position = cursor.position();
        result
    }
}

impl OpenFile for Opened {
    fn read(&mut self, size: usize) -> Result<Option<Vec<u8>>, Stop> {
        let mut bytes = Vec::new();
        let is_read =
            self.mode.read && self.with_cursor(|file| file.take(size as u64).read_to_end(&mut bytes)).is_some();
        Ok(is_read.then_some(bytes))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<bool, Stop> {
        if self.mode.append {
            self.seek(SeekFrom::End(0));
        }
        let has_room = self.position.saturating_add(bytes.len() as u64) <= LARGEST_FILE;
        Ok(self.mode.write && has_room && self.with_cursor(|file| file.write_all(bytes)).is_some())
    }

    fn seek(&mut self, to: SeekFrom) -> Option<u64> {
        self.with_cursor(|file| file.seek(to))
    }
}
