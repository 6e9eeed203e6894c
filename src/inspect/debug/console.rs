//! The host of a program that is being debugged. Its streams belong to the debugger's front end.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::time::Duration;

use mipsc_core::host::{FileSystem, Host, Key, Moment, Sight, Stream};
use mipsc_core::memory::AddressSpace;
use mipsc_core::stop::{Limit, Stop};

/// What a front end supplies.
pub trait Console {
    /// Waits for a line of input for the program, with its line end. It is empty at the end of the input, and `None` if
    /// the user interrupts the wait.
    fn read_line(&self) -> Option<Vec<u8>>;

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop>;

    /// Whether the user has asked for the program to pause, since the last time that this was asked.
    fn take_interruption(&self) -> bool;

    /// Sleeps, unless `check` fails meanwhile.
    fn sleep(&self, milliseconds: u32, check: &dyn Fn() -> Result<(), Stop>) -> Result<(), Stop>;

    fn poll_key(&self) -> Key {
        Key::FromInput
    }

    /// The host that does all else: files, the clock, memory and the devices.
    fn system(&self) -> &dyn Host;
}

/// The most input that one answer holds.
const PIECE: usize = 1 << 12;

pub(super) struct DebugHost {
    console: Rc<dyn Console>,
    /// Each piece of input so far. When a change to the past makes the journal forget some, they are given again.
    pieces: RefCell<Vec<Vec<u8>>>,
    pub pieces_given: Cell<usize>,
    has_fixed_input: bool,
    /// While this is false, nothing interrupts the run. A journey to an earlier moment must not be left halfway.
    pub is_interruptible: Cell<bool>,
    /// Whether the motion can be taken up again, so that the system may have control in the middle of it.
    pub is_resumable: Cell<bool>,
    /// By the system's clock.
    pub deadline: Cell<Option<i64>>,
}

impl DebugHost {
    pub fn new(console: Rc<dyn Console>, input: Option<&[u8]>) -> DebugHost {
        DebugHost {
            console,
            pieces: RefCell::new(input.unwrap_or_default().chunks(PIECE).map(<[u8]>::to_vec).collect()),
            pieces_given: Cell::new(0),
            has_fixed_input: input.is_some(),
            is_interruptible: Cell::new(false),
            is_resumable: Cell::new(false),
            deadline: Cell::new(None),
        }
    }
}

impl Host for DebugHost {
    fn read_input(&self, bytes: &mut [u8]) -> Result<usize, Stop> {
        let (mut pieces, given) = (self.pieces.borrow_mut(), self.pieces_given.get());
        if given == pieces.len() {
            let line =
                if self.has_fixed_input { Vec::new() } else { self.console.read_line().ok_or(Stop::Interrupted)? };
            pieces.extend(line.chunks(PIECE).map(<[u8]>::to_vec).chain(line.is_empty().then(Vec::new)));
        }
        self.pieces_given.set(given + 1);
        bytes[..pieces[given].len()].copy_from_slice(&pieces[given]);
        Ok(pieces[given].len())
    }

    fn poll_key(&self) -> Key {
        if self.has_fixed_input { Key::FromInput } else { self.console.poll_key() }
    }

    fn held_key(&self) -> Option<u8> {
        self.console.system().held_key()
    }

    fn wants_picture(&self, moment: Moment) -> bool {
        self.console.system().wants_picture(moment)
    }

    fn show(&self, sight: Sight) {
        self.console.system().show(sight);
    }

    fn note_fruitless_poll(&self) {
        self.console.system().note_fruitless_poll();
    }

    fn end_slice(&self, least_time: Duration, is_idle: bool) -> Result<(), Stop> {
        self.console.system().end_slice(least_time, is_idle)
    }

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop> {
        self.console.write(stream, bytes)
    }

    /// The output is flushed at each checkpoint and each pause, which is often enough.
    fn is_terminal(&self, _: Stream) -> bool {
        false
    }

    fn files(&self) -> &dyn FileSystem {
        self.console.system().files()
    }

    fn clock(&self) -> i64 {
        self.console.system().clock()
    }

    fn entropy(&self) -> u64 {
        self.console.system().entropy()
    }

    fn sleep(&self, milliseconds: u32) -> Result<(), Stop> {
        self.console.sleep(milliseconds, &|| self.check_interruption())
    }

    fn check_interruption(&self) -> Result<(), Stop> {
        match self.is_interruptible.get() {
            true if self.console.take_interruption() => Err(Stop::Interrupted),
            true if self.deadline.get().is_some_and(|deadline| self.clock() > deadline) => {
                Err(Stop::Limit(Limit::Time))
            }
            _ => Ok(()),
        }
    }

    fn wants_control(&self) -> bool {
        self.is_interruptible.get() && self.is_resumable.get() && self.console.system().wants_control()
    }

    fn reserve(&self, size: u64) -> io::Result<Box<dyn AddressSpace>> {
        self.console.system().reserve(size)
    }
}
