//! Signals, as Linux numbers them on MIPS. None comes from outside: a program can only raise its own.

use crate::stop::{Fault, Stop};

// The two handlers that are no functions.
pub const DEFAULT: u32 = 0;
pub const IGNORE: u32 = 1;
/// The flag `SA_RESETHAND`: the handler runs once.
pub const ONCE: u32 = 1 << 31;

pub const ALL: std::ops::Range<u32> = 1..128;
pub const UNCATCHABLE: [u32; 2] = [9, 23];
const ABORT: u32 = 6;
/// By default these are ignored, or pause a process without ending it.
const HARMLESS: [u32; 8] = [18, 20, 21, 23, 24, 25, 26, 27];

pub fn take_default_action(number: u32) -> Result<(), Stop> {
    match number {
        _ if HARMLESS.contains(&number) => Ok(()),
        ABORT => Err(Fault::Aborted("the program raised `SIGABRT`".to_owned()).into()),
        // This is the status that a shell reports for a process that a signal ended.
        _ => Err(Stop::Exit(128 + number as u8)),
    }
}
