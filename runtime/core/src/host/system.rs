//! What the machine needs from the system that it runs on.

use std::io;
use std::time::Duration;

use super::errno::Errno;
use super::file_system::{FileSystem, OpenFile};
use crate::memory::AddressSpace;
use crate::picture::Picture;
use crate::stop::Stop;

/// The result of a request that can fail, and can also be cut short by the end of the run.
pub type Attempt<T> = Result<Result<T, Errno>, Stop>;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Stream {
    Output,
    Errors,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    /// Nobody is typing. The keys are the bytes of standard input, and are worth waiting for.
    FromInput,
    NotYet,
    Typed(u8),
}

/// What a program is doing when it offers its picture.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    /// It is about to sleep for this long, or to wait for input.
    Waiting(Option<Duration>),
    /// It is asking for a key or for the time.
    Polling,
    Running,
}

/// A MIDI note. All but its length run from 0 to 127.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Note {
    pub pitch: u8,
    pub milliseconds: u32,
    pub instrument: u8,
    pub volume: u8,
}

/// Something for a person to see or hear, which the program cannot observe.
pub enum Sight {
    Picture(Picture),
    /// The segments of the Digital Lab Sim's left and right digit.
    Digits([u8; 2]),
    Note(Note),
}

/// A method that can wait gives a [`Stop`] if the run is interrupted meanwhile.
pub trait Host {
    /// Waits for some standard input, and says how many bytes it stored; 0 at the end.
    fn read_input(&self, bytes: &mut [u8]) -> Result<usize, Stop>;

    /// Standard input as a file, in which to seek. Without one, it is like a pipe.
    fn input_file(&self) -> Option<Box<dyn OpenFile>> {
        None
    }

    /// Asks for a key, without waiting.
    fn poll_key(&self) -> Key;

    /// The key of the Digital Lab Sim's keypad that is held down, from 0 to 15.
    fn held_key(&self) -> Option<u8> {
        None
    }

    /// Whether someone should be shown the display now.
    fn wants_picture(&self, _: Moment) -> bool {
        false
    }

    fn show(&self, _: Sight) {}

    /// The program asked for a key or for the time, and learnt nothing new. The host may slow one that keeps doing so.
    fn note_fruitless_poll(&self) {}

    /// A slice of instructions has run, which should take `least_time`. It `is_idle` if it changed no register.
    fn end_slice(&self, _least_time: Duration, _is_idle: bool) -> Result<(), Stop> {
        Ok(())
    }

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop>;

    /// Whether a person watches this stream, and so must see each write at once.
    fn is_terminal(&self, stream: Stream) -> bool;

    fn files(&self) -> &dyn FileSystem;

    /// Milliseconds since 1970.
    fn clock(&self) -> i64;

    fn entropy(&self) -> u64;

    fn sleep(&self, milliseconds: u32) -> Result<(), Stop>;

    /// Ends the run if its time is up or the user has asked it to stop.
    fn check_interruption(&self) -> Result<(), Stop>;

    /// Whether the debugger's run should pause at the next instruction. A host that cannot wait, such as a page in a
    /// browser, does its waiting then.
    fn wants_control(&self) -> bool {
        false
    }

    /// A 32-bit host is never asked for this.
    fn reserve(&self, size: u64) -> io::Result<Box<dyn AddressSpace>>;
}
