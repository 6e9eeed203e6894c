//! Standard input that the host has supplied and the program has not yet read.
//!
//! The services, the keyboard device and the C library all read through this, so a program may mix them.

use std::collections::VecDeque;

use crate::host::JournalledHost;
use crate::stop::Stop;

#[derive(Clone, Default)]
pub(crate) struct Input {
    pub bytes: VecDeque<u8>,
    /// The last line ended in CR, so a LF that follows is part of that ending.
    pub after_return: bool,
    /// How many times a service has asked for a line after the last one.
    pub reads_past_end: u32,
    /// How many times in a row any reader has found the input used up.
    pub fruitless_reads: u32,
}

impl Input {
    /// The next byte, waiting for it if need be, or `None` at the end of the input.
    #[inline]
    pub fn next_byte(&mut self, host: &mut JournalledHost) -> Result<Option<u8>, Stop> {
        loop {
            if self.bytes.is_empty() {
                self.bytes = host.read_input()?.into();
                self.fruitless_reads = if self.bytes.is_empty() { self.fruitless_reads.saturating_add(1) } else { 0 };
            }
            let byte = self.bytes.pop_front();
            if !(std::mem::take(&mut self.after_return) && byte == Some(b'\n')) {
                return Ok(byte);
            }
        }
    }
}
