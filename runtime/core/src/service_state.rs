//! What the services remember between calls. It is part of the machine, and `services` gives it meaning.

use std::collections::{BTreeMap, HashMap, VecDeque};

use crate::devices::Devices;
use crate::host::Errno;
use crate::input::Input;
use crate::library_state::LibraryState;
use crate::linux_state::LinuxState;

#[derive(Clone, Default)]
pub struct ServiceState {
    pub(crate) input: Input,
    pub(crate) streams: Streams,
    pub(crate) devices: Devices,
    pub(crate) control: ControlState,
    pub(crate) slices: SliceState,
    pub(crate) library: LibraryState,
    /// It is made at the first of Linux's system calls.
    pub(crate) linux: Option<Box<LinuxState>>,
    /// The end of the heap.
    pub heap_break: u32,
    /// The furthest that the end of the heap has been. Memory stays mapped that far.
    pub(crate) heap_reach: u32,
    /// The address and the size of what the last service stored.
    pub stored: (u32, usize),
    /// The last time that the service which opens a file failed.
    pub(crate) failed_open: Option<FailedOpen>,
}

#[derive(Clone)]
pub(crate) struct FailedOpen {
    pub name: Vec<u8>,
    pub flags: u32,
    pub errno: Errno,
}

/// The random streams with high ids. The first few streams live in registers, where native code can reach them.
#[derive(Clone, Default)]
pub(crate) struct Streams {
    pub states: HashMap<u32, u64>,
    pub seed: u64,
    /// Whether the user gave that seed, and so wants the run to be repeatable.
    pub is_seeded: bool,
    /// What is left of the results that the launch gave, if it gave any.
    pub script: Option<VecDeque<f64>>,
}

/// The state of the coprocessors' control registers that is not in the register file.
#[derive(Clone, Default)]
pub(crate) struct ControlState {
    /// The time, in ticks, up to which Count has counted.
    pub last_tick: Option<i64>,
    /// The address of the instruction that keeps reading Count faster than it changes.
    pub polled_at: Option<u32>,
    /// The program has set Compare, so Count has to keep running.
    pub has_alarm: bool,
    pub spare: BTreeMap<u8, u32>,
}

/// What `interpret::slices` remembers.
#[derive(Clone, Default)]
pub(crate) struct SliceState {
    /// The count of instructions at which the budget reaches 0.
    pub granted: u64,
    /// The count at which the run next looks at the outside world.
    pub next_look: u64,
    /// Interrupts that have been asked for, where they do not wait in Cause.
    pub requests: u32,
    /// Hashes of the registers at the last few looks.
    pub recent_registers: [u64; 4],
}
