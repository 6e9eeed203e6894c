//! What Linux's system calls remember. It is part of the machine, and `linux` gives it meaning.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::host::FolderEntry;

#[derive(Clone)]
pub(crate) struct LinuxState {
    pub descriptors: BTreeMap<u32, Descriptor>,
    /// What relative names start from. It is empty until the program changes it.
    pub working_folder: Vec<u8>,
    /// The start and the end of each stretch of memory that `mmap` has given.
    pub mappings: BTreeMap<u32, u32>,
    /// The lowest address that it has ever given. Memory stays mapped that far.
    pub mapping_reach: u64,
    pub handlers: BTreeMap<u32, Handler>,
    /// Sets of signals, in which signal 1 is the lowest bit.
    pub blocked: u128,
    pub pending: u128,
    /// The permissions that new files lack.
    pub creation_mask: u32,
    /// When the program first asked how much time it had used.
    pub started: Option<i64>,
    /// How many random words it has taken.
    pub draws: u64,
    /// The number of the last call that it made and that mipsc does not have.
    pub refused: Option<u32>,
}

#[derive(Clone)]
pub(crate) struct Descriptor {
    pub target: Target,
    /// As they were given to `open`.
    pub flags: u32,
    /// What `F_SETFD` has set.
    pub own_flags: u32,
}

#[derive(Clone)]
pub(crate) enum Target {
    /// The host's descriptor, which several of the program's may share.
    File(u32),
    /// Its entries are taken when it is first read.
    Folder { name: Vec<u8>, entries: Option<Arc<[FolderEntry]>>, position: usize },
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Handler {
    pub flags: u32,
    pub address: u32,
    /// The signals to block while it runs.
    pub mask: u128,
}

impl LinuxState {
    pub fn new(heap_end: u64) -> LinuxState {
        let stream = |number: u32| Descriptor { target: Target::File(number), flags: number.min(1), own_flags: 0 };
        LinuxState {
            descriptors: (0..3).map(|number| (number, stream(number))).collect(),
            working_folder: Vec::new(),
            mappings: BTreeMap::new(),
            mapping_reach: heap_end,
            handlers: BTreeMap::new(),
            blocked: 0,
            pending: 0,
            creation_mask: 0o022,
            started: None,
            draws: 0,
            refused: None,
        }
    }
}
