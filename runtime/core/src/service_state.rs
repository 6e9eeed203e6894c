//! What the services remember between calls. It is part of the machine, and `services` gives it meaning.

use std::collections::{HashMap, VecDeque};

#[derive(Default)]
pub struct ServiceState {
    pub(crate) input: Pending,
    pub(crate) streams: Streams,
    pub(crate) devices: Devices,
    /// The end of the heap.
    pub heap_break: u32,
    /// The address and the size of what the last service stored.
    pub(crate) stored: (u32, usize),
}

/// Input that the host has supplied and the program has not yet read.
#[derive(Default)]
pub(crate) struct Pending {
    pub bytes: VecDeque<u8>,
    /// The last line ended in CR, so a LF that follows is part of that ending.
    pub after_return: bool,
}

/// The random streams with high ids. The first few streams live in registers, where native code can reach them.
#[derive(Default)]
pub(crate) struct Streams {
    pub states: HashMap<u32, u64>,
    pub seed: u64,
}

#[derive(Default)]
pub(crate) struct Devices {
    /// The page's bytes, of which all but the four registers are plain memory. Empty until used.
    pub page: Vec<u8>,
    pub key_is_waiting: bool,
    pub input_has_ended: bool,
}
