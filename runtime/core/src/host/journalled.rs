//! The one way to the outside world: input, output, files, the clock and entropy.
//!
//! Each answer goes into a [`Journal`]. After [`Host::rewind`] a new run gets the same answers and
//! repeats no effect, until it passes the point that the first run reached.

pub mod confine;
mod files;
mod journal;
mod output;

use std::hash::{BuildHasher, RandomState};
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant, SystemTime};

pub use files::OpenMode;
pub use journal::Journal;
pub use output::{Output, Sink};

use crate::platform::{self, Interruption};
use crate::program::Settings;
use crate::stop::{Limit, Stop};
use files::Files;
use journal::{Answer, Question};

const INPUT_CHUNK: usize = 1 << 16;

pub enum Input {
    Standard,
    Bytes(io::Cursor<Vec<u8>>),
}

pub struct Host {
    input: Input,
    pub output: Output,
    /// Where the program's descriptor 2 goes.
    pub errors: Sink,
    pub journal: Journal,
    files: Files,
}

/// Ends the run if the timeout has passed or Ctrl-C was pressed.
pub fn check_interruption() -> Result<(), Stop> {
    platform::interruption().map_or(Ok(()), |interruption| Err(interruption.into()))
}

impl From<Interruption> for Stop {
    fn from(interruption: Interruption) -> Stop {
        match interruption {
            Interruption::Timeout => Stop::Limit(Limit::Time),
            Interruption::User => Stop::Interrupted,
        }
    }
}

impl Host {
    fn new(settings: &Settings, input: Input, output: Sink, errors: Sink) -> Host {
        let output = Output::new(output, settings.max_output);
        Host { input, output, errors, journal: Journal::default(), files: Files::new(settings.files.clone()) }
    }

    /// A host on this process's own streams.
    pub fn standard(settings: &Settings) -> Host {
        Host::new(settings, Input::Standard, Sink::Stream(1), Sink::Stream(2))
    }

    /// A host that supplies `input` and keeps what is written.
    pub fn captured(settings: &Settings, input: Vec<u8>) -> Host {
        Host::new(settings, Input::Bytes(io::Cursor::new(input)), Sink::Kept(Vec::new()), Sink::Kept(Vec::new()))
    }

    /// A host that gives the answers in another run's journal, and has no effect on anything.
    pub fn replaying(settings: &Settings, record: Vec<u8>) -> Host {
        let host = Host::new(settings, Input::Bytes(io::Cursor::default()), Sink::Nowhere, Sink::Nowhere);
        Host { journal: Journal::replaying(record), ..host }
    }

    /// Goes back to the start for another run; false if the journal did not hold the whole of this one.
    pub fn rewind(&mut self) -> bool {
        let whole = self.journal.rewind();
        if whole {
            self.output.rewind();
        }
        whole
    }

    /// The next bytes of standard input; none at its end.
    pub fn read_input(&mut self) -> Result<Vec<u8>, Stop> {
        let (input, output) = (&mut self.input, &mut self.output);
        let answer = self.journal.ask(Question::Input, || {
            output.flush()?;
            let mut bytes = vec![0; INPUT_CHUNK];
            let count = loop {
                check_interruption()?;
                let result = match input {
                    Input::Standard => platform::read_input(&mut bytes),
                    Input::Bytes(cursor) => io::Read::read(cursor, &mut bytes),
                };
                if !result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {
                    break result.unwrap_or(0);
                }
            };
            bytes.truncate(count);
            Ok(Answer { number: 0, bytes })
        })?;
        Ok(answer.bytes)
    }

    /// Whether a polling program should read now. Only a keyboard is ever not worth waiting for,
    /// so a run on a file or a pipe does not depend on timing.
    pub fn input_is_ready(&mut self) -> Result<bool, Stop> {
        let (input, output) = (&self.input, &mut self.output);
        let ready = self.journal.ask_number(Question::InputReady, || {
            output.flush()?;
            let is_keyboard = matches!(input, Input::Standard) && io::stdin().is_terminal();
            Ok(i64::from(!is_keyboard || platform::input_is_ready()))
        })?;
        Ok(ready != 0)
    }

    pub fn write_errors(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let (output, errors) = (&mut self.output, &mut self.errors);
        let allowed = output.charge(bytes.len());
        self.journal.ask_number(Question::Write, || {
            output.flush()?;
            errors.write(&bytes[..allowed]).map(|()| 0)
        })?;
        if allowed < bytes.len() { Err(Stop::Limit(Limit::Output)) } else { Ok(()) }
    }

    /// Milliseconds since 1970.
    pub fn clock(&mut self) -> Result<i64, Stop> {
        let now = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64);
        self.journal.ask_number(Question::Clock, || Ok(now()))
    }

    pub fn entropy(&mut self) -> Result<u64, Stop> {
        // A forked child shares its parent's hash keys, so the process id goes in too.
        let fresh = || RandomState::new().hash_one((std::process::id(), Instant::now())) as i64;
        Ok(self.journal.ask_number(Question::Entropy, || Ok(fresh()))? as u64)
    }

    pub fn sleep(&mut self, milliseconds: u32) -> Result<(), Stop> {
        let output = &mut self.output;
        self.journal.ask_number(Question::Sleep, || {
            output.flush()?;
            let end = Instant::now() + Duration::from_millis(milliseconds.into());
            while let Some(left) = end.checked_duration_since(Instant::now()) {
                check_interruption()?;
                platform::sleep_briefly(left.as_micros().div_ceil(1000).min(1000) as i32);
            }
            Ok(0)
        })?;
        Ok(())
    }

    /// A new descriptor, or −1.
    pub fn open(&mut self, name: &[u8], mode: OpenMode) -> Result<i32, Stop> {
        let files = &mut self.files;
        Ok(self.journal.ask_number(Question::Open, || Ok(files.open(name, mode).map_or(-1, i64::from)))? as i32)
    }

    /// Up to `size` bytes, or `None` if the descriptor cannot be read.
    pub fn read(&mut self, descriptor: u32, size: usize) -> Result<Option<Vec<u8>>, Stop> {
        let files = &mut self.files;
        let answer = self.journal.ask(Question::Read, || {
            let bytes = files.read(descriptor, size);
            Ok(Answer { number: bytes.is_some().into(), bytes: bytes.unwrap_or_default() })
        })?;
        Ok((answer.number != 0).then_some(answer.bytes))
    }

    /// The count written, or −1.
    pub fn write(&mut self, descriptor: u32, bytes: &[u8]) -> Result<i32, Stop> {
        let (files, allowed) = (&mut self.files, self.output.charge(bytes.len()));
        let written = || Ok(if files.write(descriptor, &bytes[..allowed]) { allowed as i64 } else { -1 });
        let count = self.journal.ask_number(Question::Write, written)?;
        if allowed < bytes.len() { Err(Stop::Limit(Limit::Output)) } else { Ok(count as i32) }
    }

    /// Whether the descriptor was open.
    pub fn close(&mut self, descriptor: u32) -> Result<bool, Stop> {
        let files = &mut self.files;
        Ok(self.journal.ask_number(Question::Close, || Ok(files.close(descriptor).into()))? != 0)
    }
}
