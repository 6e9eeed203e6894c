//! What the machine needs from the files and folders of the system that it runs on.

use std::io::SeekFrom;

use serde::{Deserialize, Serialize};

use super::errno::Errno;
use super::system::Attempt;
use crate::program::FileAccess;

#[derive(Clone, Copy, Default)]
pub struct OpenMode {
    pub read: bool,
    pub write: bool,
    pub append: bool,
    pub create: bool,
    pub truncate: bool,
    pub must_be_new: bool,
    /// Fails if the program has this name open already, or has as many files open as MARS allows.
    pub as_in_mars: bool,
    /// Makes a file that has no name, and is gone once it is closed.
    pub is_temporary: bool,
    /// Unix permission bits, for a new file.
    pub permissions: u32,
}

#[derive(Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub enum FileKind {
    Regular,
    Folder,
    Link,
    Terminal,
    /// A device that is no terminal.
    Device,
    /// A pipe or a socket.
    #[default]
    Stream,
}

impl FileKind {
    /// The four bits by which Unix knows it.
    pub fn code(self) -> u32 {
        match self {
            FileKind::Stream => 1,
            FileKind::Terminal | FileKind::Device => 2,
            FileKind::Folder => 4,
            FileKind::Regular => 8,
            FileKind::Link => 10,
        }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct FileStatus {
    pub kind: FileKind,
    /// Unix permission bits.
    pub permissions: u32,
    pub size: u64,
    /// Seconds since 1970.
    pub modified: i64,
    pub details: FileDetails,
}

impl FileStatus {
    /// Its kind and its permissions, as `stat` gives them.
    pub fn mode(&self) -> u32 {
        self.kind.code() << 12 | self.permissions
    }
}

/// The parts of a file's status that only Unix keeps. Other systems make up something that will serve.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct FileDetails {
    /// These two together tell one file from another.
    pub device: u64,
    pub inode: u64,
    pub links: u32,
    pub owner: User,
    /// The space that it takes, in units of 512 bytes.
    pub blocks: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct User {
    pub id: u32,
    pub group: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FolderEntry {
    #[serde(with = "serde_bytes")]
    pub name: Vec<u8>,
    pub kind: FileKind,
    pub inode: u64,
}

/// A part of a file's status that a program may set.
#[derive(Clone, Copy)]
pub enum Attribute {
    Permissions(u32),
    Size(u64),
    Modified(i64),
}

/// Something that is done to a file or a folder by its name.
#[derive(Clone, Copy)]
pub enum Change {
    MakeFolder,
    RemoveFolder,
    Set(Attribute),
}

/// Each method fails if `access` forbids the name.
pub trait FileSystem {
    /// Fails too for a folder.
    fn open(&self, access: &FileAccess, name: &[u8], mode: OpenMode) -> Attempt<Box<dyn OpenFile>>;

    /// Gives a file a new name, or with `None` removes it.
    fn rename(&self, access: &FileAccess, old: &[u8], new: Option<&[u8]>) -> Result<(), Errno>;

    fn status(&self, access: &FileAccess, name: &[u8], follows_link: bool) -> Result<FileStatus, Errno>;

    /// What a folder holds, without `.` and `..`.
    fn list(&self, access: &FileAccess, name: &[u8]) -> Result<Vec<FolderEntry>, Errno>;

    fn read_link(&self, access: &FileAccess, name: &[u8]) -> Result<Vec<u8>, Errno>;

    /// The absolute path, with no links in it, of something that exists.
    fn real_path(&self, access: &FileAccess, name: &[u8]) -> Result<Vec<u8>, Errno>;

    fn change(&self, access: &FileAccess, name: &[u8], change: Change) -> Result<(), Errno>;

    /// Whom new files belong to.
    fn user(&self) -> User;
}

pub trait OpenFile {
    /// Up to `size` bytes; none at the end of the file.
    fn read(&mut self, size: usize) -> Attempt<Vec<u8>>;

    /// Writes all of `bytes`.
    fn write(&mut self, bytes: &[u8]) -> Attempt<()>;

    /// Gives the new position.
    fn seek(&mut self, to: SeekFrom) -> Result<u64, Errno>;

    fn status(&self) -> Result<FileStatus, Errno>;

    fn set(&mut self, attribute: Attribute) -> Result<(), Errno>;
}

/// The descriptor of the standard stream that a Unix system knows by this file name.
pub fn standard_descriptor(name: &[u8]) -> Option<u32> {
    match name {
        b"/dev/stdin" | b"/dev/fd/0" | b"/proc/self/fd/0" => Some(0),
        b"/dev/stdout" | b"/dev/fd/1" | b"/proc/self/fd/1" => Some(1),
        b"/dev/stderr" | b"/dev/fd/2" | b"/proc/self/fd/2" => Some(2),
        _ => None,
    }
}
