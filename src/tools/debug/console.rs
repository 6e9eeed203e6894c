//! The host of a program that is being debugged. Its streams belong to the debugger's front end.

use std::cell::{Cell, RefCell};
use std::io::{self, Read};
use std::rc::Rc;
use std::time::{Duration, Instant};

use mipsc_core::host::{FileSystem, Host, Key, Stream};
use mipsc_core::memory::AddressSpace;
use mipsc_core::stop::{Limit, Stop};
use mipsc_native::host::{System, sleep_until};

use crate::error::{Error, shown};

/// What a front end supplies.
pub trait Console {
    /// Waits for a line of input for the program, with its line end. It is empty at the end of the input, and `None` if
    /// the user interrupts the wait.
    fn read_line(&self) -> Option<Vec<u8>>;

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop>;

    /// Whether the user has asked for the program to pause, since the last time that this was asked.
    fn take_interruption(&self) -> bool;
}

/// The most input that one answer holds.
const PIECE: usize = 1 << 12;

pub(super) struct DebugHost {
    console: Rc<dyn Console>,
    system: System,
    /// Each piece of input so far. When a change to the past makes the journal forget some, they are given again.
    pieces: RefCell<Vec<Vec<u8>>>,
    pub pieces_given: Cell<usize>,
    has_fixed_input: bool,
    /// While this is false, nothing interrupts the run. A journey to an earlier moment must not be left halfway.
    pub is_interruptible: Cell<bool>,
    pub deadline: Cell<Option<Instant>>,
}

impl DebugHost {
    pub fn new(console: Rc<dyn Console>, input: Option<&[u8]>) -> DebugHost {
        DebugHost {
            console,
            system: System::default(),
            pieces: RefCell::new(input.unwrap_or_default().chunks(PIECE).map(<[u8]>::to_vec).collect()),
            pieces_given: Cell::new(0),
            has_fixed_input: input.is_some(),
            is_interruptible: Cell::new(false),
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
        Key::FromInput
    }

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop> {
        self.console.write(stream, bytes)
    }

    /// The output is flushed at each checkpoint and each pause, which is often enough.
    fn is_terminal(&self, _: Stream) -> bool {
        false
    }

    fn files(&self) -> &dyn FileSystem {
        self.system.files()
    }

    fn clock(&self) -> i64 {
        self.system.clock()
    }

    fn entropy(&self) -> u64 {
        self.system.entropy()
    }

    fn sleep(&self, milliseconds: u32) -> Result<(), Stop> {
        sleep_until(Instant::now() + Duration::from_millis(milliseconds.into()), || self.check_interruption())
    }

    fn check_interruption(&self) -> Result<(), Stop> {
        match self.is_interruptible.get() {
            true if self.console.take_interruption() => Err(Stop::Interrupted),
            true if self.deadline.get().is_some_and(|deadline| Instant::now() > deadline) => {
                Err(Stop::Limit(Limit::Time))
            }
            _ => Ok(()),
        }
    }

    fn reserve(&self, size: u64) -> io::Result<Box<dyn AddressSpace>> {
        self.system.reserve(size)
    }
}

/// Reads a file that is to be a program's whole input. The journal must be able to hold it.
pub fn read_input(path: &std::path::Path) -> Result<Vec<u8>, Error> {
    const LIMIT: u64 = 32 << 20;
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(LIMIT + 1).read_to_end(&mut bytes));
    match read.map_err(|error| Error::Unreadable(path.to_owned(), error))? as u64 {
        ..=LIMIT => Ok(bytes),
        _ => Err(Error::Usage(format!("{} is past the debugger's limit of {} MiB of input", shown(path), LIMIT >> 20))),
    }
}
