//! A host for one of many runs. It gives the run its own copy of each file that it writes, and may give it a clock of its own.

mod files;
mod overlay;

use std::cell::Cell;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use mipsc_core::host::{FileSystem, Host, JournalledHost, Key, Stream};
use mipsc_core::memory::AddressSpace;
use mipsc_core::program::Settings;
use mipsc_core::stop::Stop;
use mipsc_native::host::System;

pub use files::{Change, PrivateFiles};

/// A fixed clock still gains a millisecond after this many readings, so that a loop which waits for it ends.
const READINGS_A_MILLISECOND: i64 = 1000;

#[derive(Default)]
pub struct Sandbox {
    system: System,
    /// The time in milliseconds since 1970, apart from what the readings add, if the clock is fixed.
    clock: Cell<Option<i64>>,
    readings: Cell<i64>,
    files: Rc<PrivateFiles>,
}

impl Sandbox {
    /// Given a time, the clock starts there. A sleep then moves it on, and does not wait.
    pub fn with_clock(time: Option<i64>) -> Sandbox {
        Sandbox { clock: Cell::new(time), ..Sandbox::default() }
    }

    pub fn with_files(self, files: Rc<PrivateFiles>) -> Sandbox {
        Sandbox { files, ..self }
    }

    /// The host that supplies `input` and keeps what is written.
    pub fn captured(self, settings: &Settings, input: &[u8]) -> JournalledHost {
        JournalledHost::captured(Rc::new(self), settings, input.to_vec())
    }
}

/// The journalled host has its own input and keeps the output, so the first four methods have nothing to do.
impl Host for Sandbox {
    fn read_input(&self, _: &mut [u8]) -> Result<usize, Stop> {
        Ok(0)
    }

    fn poll_key(&self) -> Key {
        Key::FromInput
    }

    fn write(&self, _: Stream, _: &[u8]) -> Result<(), Stop> {
        Ok(())
    }

    fn is_terminal(&self, _: Stream) -> bool {
        false
    }

    /// A program that waits for the real clock is held back, so that it does not use up its steps meanwhile.
    fn note_fruitless_poll(&self) {
        if self.clock.get().is_none() {
            self.system.note_fruitless_poll();
        }
    }

    fn end_slice(&self, least_time: Duration, is_idle: bool) -> Result<(), Stop> {
        if self.clock.get().is_none() { self.system.end_slice(least_time, is_idle) } else { Ok(()) }
    }

    fn files(&self) -> &dyn FileSystem {
        &*self.files
    }

    fn clock(&self) -> i64 {
        let Some(time) = self.clock.get() else { return self.system.clock() };
        time.saturating_add(self.readings.replace(self.readings.get() + 1) / READINGS_A_MILLISECOND)
    }

    fn entropy(&self) -> u64 {
        self.system.entropy()
    }

    fn sleep(&self, milliseconds: u32) -> Result<(), Stop> {
        let Some(time) = self.clock.get() else { return self.system.sleep(milliseconds) };
        self.clock.set(Some(time.saturating_add(milliseconds.into())));
        Ok(())
    }

    fn check_interruption(&self) -> Result<(), Stop> {
        self.system.check_interruption()
    }

    fn reserve(&self, size: u64) -> io::Result<Box<dyn AddressSpace>> {
        self.system.reserve(size)
    }
}
