//! What the machine needs from the system that it runs on.

use std::io::{self, SeekFrom};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::errno::Errno;
use crate::memory::AddressSpace;
use crate::picture::Picture;
use crate::program::FileAccess;
use crate::stop::Stop;

/// The result of a request that can fail, and can also be cut short by the end of the run.
pub type Attempt<T> = Result<Result<T, Errno>, Stop>;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Stream {
    Output,
    Errors,
}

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
    Terminal,
    /// A pipe, or a device that is no terminal.
    #[default]
    Stream,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct FileStatus {
    pub kind: FileKind,
    /// Unix permission bits.
    pub permissions: u32,
    pub size: u64,
    /// Seconds since 1970.
    pub modified: i64,
}

/// A part of a file's status that a program may set.
#[derive(Clone, Copy)]
pub enum Attribute {
    Permissions(u32),
    Size(u64),
    Modified(i64),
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

    /// Fails too if `access` forbids the file, or if it is a folder.
    fn open(&self, access: &FileAccess, name: &[u8], mode: OpenMode) -> Attempt<Box<dyn OpenFile>>;

    /// Gives a file a new name, or with `None` removes it.
    fn rename(&self, access: &FileAccess, old: &[u8], new: Option<&[u8]>) -> Result<(), Errno>;

    /// Milliseconds since 1970.
    fn clock(&self) -> i64;

    fn entropy(&self) -> u64;

    fn sleep(&self, milliseconds: u32) -> Result<(), Stop>;

    /// Ends the run if its time is up or the user has asked it to stop.
    fn check_interruption(&self) -> Result<(), Stop>;

    fn reserve(&self, size: u64) -> io::Result<Box<dyn AddressSpace>>;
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
