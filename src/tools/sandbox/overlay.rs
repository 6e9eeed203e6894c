//! The real files with one run's changes laid over them.

use mipsc_core::host::{
    Attempt, Attribute, Change, Errno, FileStatus, FileSystem, FolderEntry, OpenFile, OpenMode, User,
};
use mipsc_core::program::FileAccess;
use mipsc_native::file_system::{SystemFiles, allowed_path};

use super::PrivateFiles;

impl FileSystem for PrivateFiles {
    fn open(&self, access: &FileAccess, name: &[u8], mode: OpenMode) -> Attempt<Box<dyn OpenFile>> {
        if mode.is_temporary && *access != FileAccess::Nowhere {
            return Ok(Ok(self.open_temporary(mode)));
        }
        match self.path_for(access, name, mode) {
            Some(path) => self.open_copy(path, mode),
            None => SystemFiles.open(access, name, mode),
        }
    }

    fn rename(&self, access: &FileAccess, old: &[u8], new: Option<&[u8]>) -> Result<(), Errno> {
        self.rename_copy(access, old, new)
    }

    fn status(&self, access: &FileAccess, name: &[u8], follows_link: bool) -> Result<FileStatus, Errno> {
        self.status_of_copy(access, name).unwrap_or_else(|| SystemFiles.status(access, name, follows_link))
    }

    fn list(&self, access: &FileAccess, name: &[u8]) -> Result<Vec<FolderEntry>, Errno> {
        let mut entries = SystemFiles.list(access, name)?;
        let folder = allowed_path(access, name).and_then(|path| path.canonicalize().ok()).ok_or(Errno::DENIED)?;
        for (name, status) in self.changes_in(&folder) {
            entries.retain(|entry| entry.name != name);
            entries.extend(status.map(|status| FolderEntry { name, kind: status.kind, inode: status.details.inode }));
        }
        Ok(entries)
    }

    fn read_link(&self, access: &FileAccess, name: &[u8]) -> Result<Vec<u8>, Errno> {
        match self.status_of_copy(access, name) {
            Some(status) => status.and(Err(Errno::INVALID)),
            None => SystemFiles.read_link(access, name),
        }
    }

    fn real_path(&self, access: &FileAccess, name: &[u8]) -> Result<Vec<u8>, Errno> {
        SystemFiles.real_path(access, name)
    }

    /// Only the contents of files are kept, so folders cannot change, and permissions and times are taken but not kept.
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
        SystemFiles.user()
    }
}
