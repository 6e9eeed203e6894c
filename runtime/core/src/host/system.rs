//! What the machine needs from the system that it runs on.

use std::io::{self, SeekFrom};

use crate::memory::AddressSpace;
use crate::program::FileAccess;
use crate::stop::Stop;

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
    /// Fails if the program has this name open already.
    pub once: bool,
    /// Unix permission bits, for a new file.
    pub permissions: u32,
}

/// A method that can wait gives a [`Stop`] if the run is interrupted meanwhile.
pub trait Host {
    /// Waits for some standard input, and says how many bytes it stored; 0 at the end.
    fn read_input(&self, bytes: &mut [u8]) -> Result<usize, Stop>;

    /// Whether a program that polls for a key should read one now.
    fn input_is_ready(&self) -> bool;

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop>;

    /// Whether a person watches this stream, and so must see each write at once.
    fn is_terminal(&self, stream: Stream) -> bool;

    /// Gives `None` if the file cannot be opened, or `access` forbids it.
    fn open(&self, access: &FileAccess, name: &[u8], mode: OpenMode) -> Result<Option<Box<dyn OpenFile>>, Stop>;

    /// Gives a file a new name, or with `None` removes it. Says whether that was done.
    fn rename(&self, access: &FileAccess, old: &[u8], new: Option<&[u8]>) -> bool;

    /// Milliseconds since 1970.
    fn clock(&self) -> i64;

    fn entropy(&self) -> u64;

    fn sleep(&self, milliseconds: u32) -> Result<(), Stop>;

    /// Ends the run if its time is up or the user has asked it to stop.
    fn check_interruption(&self) -> Result<(), Stop>;

    fn reserve(&self, size: u64) -> io::Result<Box<dyn AddressSpace>>;
}

pub trait OpenFile {
    /// Up to `size` bytes, or `None` if the file cannot be read.
    fn read(&mut self, size: usize) -> Result<Option<Vec<u8>>, Stop>;

    /// Says whether all of `bytes` were written.
    fn write(&mut self, bytes: &[u8]) -> Result<bool, Stop>;

    /// Gives the new position, or `None` if there is no such position or the file has none.
    fn seek(&mut self, _: SeekFrom) -> Option<u64> {
        None
    }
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
