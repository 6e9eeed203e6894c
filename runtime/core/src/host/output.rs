//! Buffered standard output, with its limit.

use std::rc::Rc;

use super::system::{Host, Stream};
use crate::stop::{Limit, Stop};

const CAPACITY: usize = 1 << 16;

/// Where a program's output or errors go.
pub enum Sink {
    Stream(Stream),
    Kept(Vec<u8>),
    Nowhere,
}

impl Sink {
    pub(super) fn write(&mut self, host: &dyn Host, bytes: &[u8]) -> Result<(), Stop> {
        match self {
            Sink::Kept(kept) => kept.extend(bytes),
            Sink::Stream(stream) if !bytes.is_empty() => host.write(*stream, bytes)?,
            Sink::Stream(_) | Sink::Nowhere => {}
        }
        Ok(())
    }

    /// All that was written, if it was kept.
    pub fn take_kept(&mut self) -> Vec<u8> {
        match self {
            Sink::Kept(kept) => std::mem::take(kept),
            Sink::Stream(_) | Sink::Nowhere => Vec::new(),
        }
    }
}

pub struct Output {
    host: Rc<dyn Host>,
    pub sink: Sink,
    buffer: Vec<u8>,
    /// How full the buffer may get before anything needs checking.
    room: usize,
    /// On a terminal, everything shows at once.
    is_prompt: bool,
    /// How many bytes this run has flushed.
    flushed: u64,
    /// The most that any run has flushed. A replay skips that many, so nothing is printed twice.
    delivered: u64,
    /// Bytes that this run has written to files and standard error, which share the limit.
    elsewhere: u64,
    limit: u64,
}

impl Output {
    pub(super) fn new(host: Rc<dyn Host>, sink: Sink, limit: Option<u64>) -> Output {
        let is_prompt = matches!(sink, Sink::Stream(stream) if host.is_terminal(stream));
        let limit = limit.unwrap_or(u64::MAX);
        Output {
            host,
            sink,
            buffer: Vec::with_capacity(CAPACITY),
            room: 0,
            is_prompt,
            flushed: 0,
            delivered: 0,
            elsewhere: 0,
            limit,
        }
    }

    fn allowance(&self) -> usize {
        (self.limit - self.flushed - self.elsewhere - self.buffer.len() as u64) as usize
    }

    /// Counts a write to somewhere else against the limit, and says how much of it is allowed.
    pub(super) fn charge(&mut self, size: usize) -> usize {
        let allowed = size.min(self.allowance());
        self.elsewhere += allowed as u64;
        self.room = 0;
        allowed
    }

    #[inline]
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        if self.buffer.len() + bytes.len() > self.room {
            return self.write_checked(bytes);
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    /// Writes the first `length` bytes. Copying a whole array is quicker than a call of `memcpy`.
    #[inline]
    pub fn write_short(&mut self, bytes: &[u8; 16], length: usize) -> Result<(), Stop> {
        let start = self.buffer.len();
        if start + bytes.len() > self.room {
            return self.write_checked(&bytes[..length]);
        }
        self.buffer.extend_from_slice(bytes);
        self.buffer.truncate(start + length);
        Ok(())
    }

    #[cold]
    fn write_checked(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        self.host.check_interruption()?;
        let allowed = bytes.len().min(self.allowance());
        for piece in bytes[..allowed].chunks(CAPACITY) {
            if self.buffer.len() + piece.len().max(16) > CAPACITY {
                self.flush()?;
            }
            self.buffer.extend_from_slice(piece);
        }
        if self.is_prompt {
            self.flush()?;
        } else {
            self.room = CAPACITY.min(self.allowance().saturating_add(self.buffer.len()));
        }
        if allowed < bytes.len() { Err(Stop::Limit(Limit::Output)) } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<(), Stop> {
        let repeated = (self.delivered - self.flushed).min(self.buffer.len() as u64) as usize;
        self.flushed += self.buffer.len() as u64;
        self.delivered = self.delivered.max(self.flushed);
        let result = self.sink.write(&*self.host, &self.buffer[repeated..]);
        self.buffer.clear();
        self.room = 0;
        result
    }

    /// How much this run has written, here and elsewhere. The buffer must have been flushed.
    pub(super) fn position(&self) -> (u64, u64) {
        (self.flushed, self.elsewhere)
    }

    pub(super) fn seek(&mut self, position: (u64, u64)) {
        self.rewind();
        (self.flushed, self.elsewhere) = position;
    }

    /// What the run writes from now on is new, even if an earlier run wrote more.
    pub(super) fn forget_future(&mut self) -> Result<(), Stop> {
        self.flush().map(|()| self.delivered = self.flushed)
    }

    pub(super) fn rewind(&mut self) {
        self.buffer.clear();
        (self.room, self.flushed, self.elsewhere) = (0, 0, 0);
    }
}
