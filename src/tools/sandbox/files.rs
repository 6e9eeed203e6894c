//! The files that one run writes. They are kept in memory, so the run sees the real files as they were, with
//! only its own changes. It is refused whatever the real files would refuse it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mipsc_core::host::{Attempt, Contents, Errno, FileStatus, FileSystem, MemoryFile, OpenFile, OpenMode};
use mipsc_core::program::FileAccess;
use mipsc_core::stop::Stop;
use mipsc_native::file_system::{SystemFiles, allowed_path};
use mipsc_native::os::{errno_of, may_write};

use crate::error::shown;
use crate::load::folder_of;

/// The largest file that a run may change, and the most that it may add to all its files together.
const MOST_BYTES: u64 = 256 << 20;

/// What a run did to a file.
pub enum Change {
    Replaced(Vec<u8>),
    Appended(Vec<u8>),
    Removed,
}

type Shared = Rc<RefCell<Contents>>;

#[derive(Default)]
pub struct PrivateFiles {
    /// For each real path, the run's copy, or `None` if the run has removed the file.
    copies: RefCell<BTreeMap<PathBuf, Option<Shared>>>,
    added: Rc<Cell<u64>>,
}

/// The real path of a regular file that `access` allows, or of one that could be made.
fn real_path(access: &FileAccess, name: &[u8]) -> Option<PathBuf> {
    let path = allowed_path(access, name)?;
    let in_folder = || Some(folder_of(&path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).filter(|real| real.is_file() || !real.exists())
}

fn status_of(copy: &Shared) -> FileStatus {
    copy.borrow().status(SystemFiles.user())
}

impl PrivateFiles {
    /// Files that start with these contents, whatever is at their paths. Those must be real paths.
    pub fn holding(files: impl Iterator<Item = (PathBuf, Vec<u8>)>) -> PrivateFiles {
        let copies =
            files.map(|(path, bytes)| (path, Some(Rc::new(RefCell::new(Contents { bytes, untouched: None })))));
        PrivateFiles { copies: RefCell::new(copies.collect()), ..PrivateFiles::default() }
    }

    /// The path to give to `open`. There is none if the real file will do, as a device or a file that is only read will.
    pub(super) fn path_for(&self, access: &FileAccess, name: &[u8], mode: OpenMode) -> Option<PathBuf> {
        real_path(access, name).filter(|path| mode.write || mode.create || self.copies.borrow().contains_key(path))
    }

    /// The run's copy of a file, if that exists. The real file is read only if the caller `needs_bytes`.
    fn existing(&self, path: &Path, needs_bytes: bool) -> Attempt<Shared> {
        if let Some(known) = self.copies.borrow().get(path) {
            return Ok(known.clone().ok_or(Errno::NO_SUCH_FILE));
        }
        if needs_bytes && path.metadata().is_ok_and(|metadata| metadata.len() > MOST_BYTES) {
            let limit = MOST_BYTES >> 20;
            return Err(Stop::System(format!("{} is past the {limit} MiB that a run may change", shown(path))));
        }
        let bytes = if needs_bytes { std::fs::read(path) } else { path.metadata().map(|_| Vec::new()) };
        Ok(bytes.map(|bytes| Rc::new(RefCell::new(Contents { untouched: Some(bytes.len()), bytes }))).map_err(errno_of))
    }

    fn opened(&self, copy: Shared, mode: OpenMode) -> Box<dyn OpenFile> {
        Box::new(MemoryFile::new(copy, mode, SystemFiles.user(), MOST_BYTES, Rc::clone(&self.added)))
    }

    pub(super) fn open_temporary(&self, mode: OpenMode) -> Box<dyn OpenFile> {
        self.opened(Shared::default(), mode)
    }

    pub(super) fn open_copy(&self, path: PathBuf, mode: OpenMode) -> Attempt<Box<dyn OpenFile>> {
        let truncates = mode.write && mode.truncate;
        let is_known = self.copies.borrow().contains_key(&path);
        let copy = match self.existing(&path, !truncates)? {
            Ok(_) if mode.must_be_new => Err(Errno::EXISTS),
            Ok(copy) if mode.write && !is_known => may_write(&path).map(|()| copy).map_err(errno_of),
            Err(Errno::NO_SUCH_FILE) if mode.create => {
                let contents = Contents { bytes: Vec::new(), untouched: (!is_known).then_some(0) };
                may_write(folder_of(&path)).map(|()| Rc::new(RefCell::new(contents))).map_err(errno_of)
            }
            other => other,
        };
        Ok(copy.map(|copy| {
            if truncates {
                copy.take();
            } else if mode.write && !mode.append {
                copy.borrow_mut().untouched = None;
            }
            self.copies.borrow_mut().insert(path, Some(Rc::clone(&copy)));
            self.opened(copy, mode)
        }))
    }

    /// Gives a file a new name, or with `None` removes it.
    pub(super) fn rename_copy(&self, access: &FileAccess, old: &[u8], new: Option<&[u8]>) -> Result<(), Errno> {
        let changeable = |name: &[u8]| {
            let path = real_path(access, name).ok_or(Errno::DENIED)?;
            may_write(folder_of(&path)).map(|()| path).map_err(errno_of)
        };
        let old = changeable(old)?;
        let new = new.map(changeable).transpose()?;
        let copy = self.existing(&old, new.is_some()).unwrap_or(Err(Errno::FILE_TOO_LARGE))?;
        copy.borrow_mut().untouched = None;
        let mut copies = self.copies.borrow_mut();
        copies.insert(old, None);
        copies.extend(new.map(|new| (new, Some(copy))));
        Ok(())
    }

    /// The status of the run's copy of a file, or its absence, if the run has changed the file.
    pub(super) fn status_of_copy(&self, access: &FileAccess, name: &[u8]) -> Option<Result<FileStatus, Errno>> {
        let copy = self.copies.borrow().get(&real_path(access, name)?)?.clone();
        Some(copy.as_ref().map(status_of).ok_or(Errno::NO_SUCH_FILE))
    }

    /// The names that the run has changed in a folder, each with its status unless it has been removed.
    pub(super) fn changes_in(&self, folder: &Path) -> Vec<(Vec<u8>, Option<FileStatus>)> {
        let copies = self.copies.borrow();
        let inside = copies.iter().filter(|(path, _)| path.parent() == Some(folder));
        inside
            .filter_map(|(path, copy)| {
                Some((path.file_name()?.as_encoded_bytes().to_vec(), copy.as_ref().map(status_of)))
            })
            .collect()
    }

    pub fn take_changes(&self) -> Vec<(PathBuf, Change)> {
        let change = |copy: Option<Shared>| match copy.map(|copy| copy.take()) {
            Some(Contents { mut bytes, untouched: Some(length) }) => Change::Appended(bytes.split_off(length)),
            Some(Contents { bytes, untouched: None }) => Change::Replaced(bytes),
            None => Change::Removed,
        };
        self.copies.take().into_iter().map(|(path, copy)| (path, change(copy))).collect()
    }
}
