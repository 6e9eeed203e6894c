//! The one way to the outside world: input, output, files, the clock, entropy and address space.
//!
//! Whoever embeds this crate implements [`Host`]. A machine uses it through a [`JournalledHost`],
//! which records each answer so that the run can be replayed.

mod errno;
mod file_system;
mod files;
pub(crate) mod flags;
mod journal;
mod journalled;
mod journalled_files;
mod memory_file;
mod output;
mod system;

pub use errno::Errno;
pub use file_system::{
    Attribute, Change, FileDetails, FileKind, FileStatus, FileSystem, FolderEntry, OpenFile, OpenMode, User,
    standard_descriptor,
};
pub use journal::Journal;
pub(crate) use journalled::Bookmark;
pub use journalled::JournalledHost;
pub use memory_file::{Contents, MemoryFile};
pub use output::{Output, Sink};
pub use system::{Attempt, Host, Key, Moment, Note, Sight, Stream};
