//! What the C library remembers between calls. It is part of the machine, and `library` gives it meaning.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// Everything starts empty, so a program that never calls the library pays nothing for it.
#[derive(Clone, Default)]
pub(crate) struct LibraryState {
    pub heap: Heap,
    /// The streams by number, with `None` for one that is closed. The first use adds the standard three.
    pub streams: Vec<Option<Stream>>,
    pub exit_handlers: Vec<u32>,
    /// The last 31 numbers of `rand`'s sequence, oldest first. Empty until it is seeded.
    pub random: VecDeque<u32>,
    /// What each signal does, if the program has said.
    pub signal_actions: BTreeMap<u32, SignalAction>,
    /// Where the text is for each value of `errno` that `strerror` has been given.
    pub error_texts: BTreeMap<i32, u32>,
    /// Where `strtok` goes on.
    pub next_token: u32,
    /// The time of the first call of `clock`, in milliseconds.
    pub clock_start: Option<i64>,
    /// Text that is being formatted. It is kept only so that its allocation is reused.
    pub text: Vec<u8>,
    /// For the sanitizer, the address and size of each store since it last looked.
    pub stored: Vec<(u32, usize)>,
}

/// The blocks that `malloc` may give out. Each is known by the address of its header.
#[derive(Clone, Default)]
pub(crate) struct Heap {
    /// Small free blocks, in a list for each size.
    pub small: Vec<Vec<u32>>,
    /// The size of each large free block by its address, and the same pairs in order of size.
    pub large: BTreeMap<u32, u32>,
    pub by_size: BTreeSet<(u32, u32)>,
    /// Memory that has never been given out, and so is still zero.
    pub fresh: std::ops::Range<u32>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct SignalAction {
    /// The address of a function, or 0 for the default and 1 for nothing.
    pub handler: u32,
    /// As in `struct sigaction`.
    pub flags: u32,
}

/// When a stream passes on what is written to it. The order is that of `_IOFBF`, `_IOLBF` and `_IONBF`.
#[derive(Clone, Copy, Default)]
pub(crate) enum Buffering {
    #[default]
    Full,
    Lines,
    None,
}

#[derive(Clone, Default)]
pub(crate) struct Stream {
    pub buffering: Buffering,
    pub descriptor: u32,
    pub can_read: bool,
    pub can_write: bool,
    /// Bytes that were read ahead or pushed back. Standard input keeps these with the services instead.
    pub unread: VecDeque<u8>,
    pub unwritten: Vec<u8>,
}
