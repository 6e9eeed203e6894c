//! The project's files, which are all that a program can reach. A folder exists for as long as it holds a file.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mipsc_assemble::tidy;
use mipsc_core::host::{
    Attempt, Attribute, Change, Contents, Errno, FileKind, FileStatus, FileSystem, FolderEntry, MemoryFile, OpenFile,
    OpenMode, User,
};
use mipsc_core::program::FileAccess;
use serde_json::json;

use crate::browser;

/// The most that a run may add to its files, and the most files that it may leave.
const MOST_ADDED: u64 = 16 << 20;
const MOST_FILES: usize = 200;
const OWNER: User = User { id: 1000, group: 1000 };

#[derive(Default)]
pub struct Files {
    files: RefCell<BTreeMap<PathBuf, Rc<RefCell<Contents>>>>,
    /// The files that the run may have changed, each with the bytes that the page has for it.
    touched: RefCell<BTreeMap<PathBuf, Option<Vec<u8>>>>,
    added: Rc<Cell<u64>>,
}

/// The project is the root folder as well as the current one.
fn path_of(name: &[u8]) -> PathBuf {
    tidy(Path::new(String::from_utf8_lossy(name).trim_start_matches('/')))
}

impl Files {
    /// Takes a file from the page, or the news that it has gone.
    pub fn put(&self, name: &str, bytes: Option<Vec<u8>>) {
        let mut files = self.files.borrow_mut();
        match bytes {
            Some(bytes) => files.insert(name.into(), Rc::new(Contents { bytes, untouched: None }.into())),
            None => files.remove(Path::new(name)),
        };
    }

    pub fn names(&self) -> Vec<PathBuf> {
        self.files.borrow().keys().cloned().collect()
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let found = self.files.borrow().get(&tidy(path)).map(|file| file.borrow().bytes.clone());
        found.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "the project has no such file"))
    }

    fn touch(&self, path: &Path) {
        self.touched.borrow_mut().entry(path.to_owned()).or_insert_with(|| self.read(path).ok());
    }

    /// Tells the page of each file that the run has changed since the last time.
    pub fn report_changes(&self) {
        for (path, known) in self.touched.borrow_mut().iter_mut() {
            let bytes = self.read(path).ok();
            if bytes != *known {
                let body = json!({"name": path, "exists": bytes.is_some()});
                browser::event("mipsc/file", body, bytes.as_deref().unwrap_or_default());
                *known = bytes;
            }
        }
    }

    fn is_folder(&self, path: &Path) -> bool {
        path == "" || self.files.borrow().keys().any(|file| file != path && file.starts_with(path))
    }

    fn check_place(&self, path: &Path) -> Result<(), Errno> {
        match path.parent() {
            _ if self.is_folder(path) => Err(Errno::IS_A_FOLDER),
            Some(folder) if self.is_folder(folder) && path.file_name().is_some() => Ok(()),
            _ => Err(Errno::NO_SUCH_FILE),
        }
    }

    fn contents(&self, path: &Path, mode: OpenMode) -> Result<Rc<RefCell<Contents>>, Errno> {
        self.check_place(path)?;
        let found = self.files.borrow().get(path).cloned();
        let contents = match found {
            Some(_) if mode.must_be_new => return Err(Errno::EXISTS),
            Some(contents) => contents,
            None if !mode.create => return Err(Errno::NO_SUCH_FILE),
            None if self.files.borrow().len() >= MOST_FILES => return Err(Errno::NO_SPACE),
            None => Rc::default(),
        };
        if mode.write || mode.create {
            self.touch(path);
            self.files.borrow_mut().insert(path.to_owned(), contents.clone());
        }
        if mode.write && mode.truncate {
            self.added.update(|added| added.saturating_sub(contents.take().bytes.len() as u64));
        }
        Ok(contents)
    }
}

impl FileSystem for Files {
    fn open(&self, _: &FileAccess, name: &[u8], mode: OpenMode) -> Attempt<Box<dyn OpenFile>> {
        let contents = if mode.is_temporary { Ok(Rc::default()) } else { self.contents(&path_of(name), mode) };
        Ok(contents
            .map(|contents| Box::new(MemoryFile::new(contents, mode, OWNER, MOST_ADDED, self.added.clone())) as _))
    }

    fn rename(&self, _: &FileAccess, old: &[u8], new: Option<&[u8]>) -> Result<(), Errno> {
        let (old, new) = (path_of(old), new.map(path_of));
        let contents = self.contents(&old, OpenMode::default())?;
        new.as_deref().map_or(Ok(()), |new| self.check_place(new))?;
        new.iter().chain([&old]).for_each(|path| self.touch(path));
        let mut files = self.files.borrow_mut();
        files.remove(&old);
        files.extend(new.map(|new| (new, contents)));
        Ok(())
    }

    fn status(&self, _: &FileAccess, name: &[u8], _: bool) -> Result<FileStatus, Errno> {
        match self.contents(&path_of(name), OpenMode::default()) {
            Err(Errno::IS_A_FOLDER) => {
                Ok(FileStatus { kind: FileKind::Folder, permissions: 0o755, ..FileStatus::default() })
            }
            contents => Ok(contents?.borrow().status(OWNER)),
        }
    }

    fn list(&self, access: &FileAccess, name: &[u8]) -> Result<Vec<FolderEntry>, Errno> {
        if self.status(access, name, true)?.kind != FileKind::Folder {
            return Err(Errno::NOT_A_FOLDER);
        }
        let (folder, paths) = (path_of(name), self.names());
        let inside: BTreeSet<_> =
            paths.iter().filter_map(|path| path.strip_prefix(&folder).ok()?.iter().next()).collect();
        let entry = |name: &std::ffi::OsStr| {
            let status = self.status(access, folder.join(name).as_os_str().as_encoded_bytes(), true)?;
            Ok(FolderEntry { name: name.as_encoded_bytes().to_vec(), kind: status.kind, inode: status.details.inode })
        };
        inside.into_iter().map(entry).collect()
    }

    fn read_link(&self, access: &FileAccess, name: &[u8]) -> Result<Vec<u8>, Errno> {
        self.status(access, name, false).and(Err(Errno::INVALID))
    }

    fn real_path(&self, access: &FileAccess, name: &[u8]) -> Result<Vec<u8>, Errno> {
        self.status(access, name, true).map(|_| [b"/", path_of(name).as_os_str().as_encoded_bytes()].concat())
    }

    fn change(&self, access: &FileAccess, name: &[u8], change: Change) -> Result<(), Errno> {
        let found = self.status(access, name, true);
        match change {
            Change::MakeFolder if found.is_ok() => Err(Errno::EXISTS),
            Change::MakeFolder | Change::RemoveFolder => Err(Errno::READ_ONLY),
            Change::Set(size @ Attribute::Size(_)) => {
                let opened = self.open(access, name, OpenMode { write: true, ..OpenMode::default() });
                opened.unwrap_or(Err(Errno::FILE_TOO_LARGE))?.set(size)
            }
            Change::Set(_) => found.map(drop),
        }
    }

    fn user(&self) -> User {
        OWNER
    }
}
