//! The host as a machine sees it, with every answer recorded.
//!
//! After [`JournalledHost::rewind`] a new run gets the same answers and repeats no effect, until it
//! passes the point that the first run reached.

use std::io::{self, Read};
use std::rc::Rc;
use std::time::Duration;

use super::files::Files;
use super::journal::{Answer, Journal, Position, Question};
use super::output::{Output, Sink};
use super::system::{Host, Key, Moment, Sight, Stream};
use crate::memory::AddressSpace;
use crate::program::{FileAccess, Program, Settings};
use crate::stop::{Limit, Stop};
use crate::warning::{Shown, Warning};

/// The first read is small, because clearing a large buffer would be a noticeable part of a short run.
const INPUT_CHUNKS: [usize; 2] = [1 << 12, 1 << 16];

pub struct JournalledHost {
    pub(super) host: Rc<dyn Host>,
    /// Input that was given in advance, in place of the host's.
    pub(super) input: Option<io::Cursor<Vec<u8>>>,
    has_read: bool,
    pub output: Output,
    /// Where the program's descriptor 2 goes.
    pub errors: Sink,
    pub journal: Journal,
    /// The warnings so far. They are kept here because the host outlives a restart of the machine.
    pub shown: Shown,
    pub(super) access: FileAccess,
    pub(super) files: Files,
    /// For each standard stream that the program opened by name: the descriptor that it got, and
    /// the stream's own. Unlike `files`, a replay builds this again.
    pub(super) aliases: Vec<(u32, u32)>,
}

/// How far a run had got in its dealings with the host.
#[derive(Clone)]
pub(crate) struct Bookmark {
    journal: Position,
    output: (u64, u64),
    aliases: Vec<(u32, u32)>,
}

impl JournalledHost {
    /// Uses the host's own streams.
    pub fn standard(host: Rc<dyn Host>, settings: &Settings) -> JournalledHost {
        JournalledHost::new(host, settings, None, Sink::Stream(Stream::Output), Sink::Stream(Stream::Errors))
    }

    /// Supplies `input`, and keeps what is written.
    pub fn captured(host: Rc<dyn Host>, settings: &Settings, input: Vec<u8>) -> JournalledHost {
        JournalledHost::new(host, settings, Some(input), Sink::Kept(Vec::new()), Sink::Kept(Vec::new()))
    }

    /// Gives the answers in another run's journal, and has no effect on anything.
    pub fn replaying(host: Rc<dyn Host>, settings: &Settings, record: Vec<u8>) -> JournalledHost {
        let silent = JournalledHost::new(host, settings, Some(Vec::new()), Sink::Nowhere, Sink::Nowhere);
        JournalledHost { journal: Journal::replaying(record), ..silent }
    }

    fn new(host: Rc<dyn Host>, settings: &Settings, input: Option<Vec<u8>>, output: Sink, errors: Sink) -> Self {
        JournalledHost {
            input: input.map(io::Cursor::new),
            has_read: false,
            output: Output::new(Rc::clone(&host), output, settings.max_output),
            errors,
            journal: Journal::default(),
            shown: Shown::default(),
            access: settings.files.clone(),
            files: Files::default(),
            aliases: Vec::new(),
            host,
        }
    }

    /// A host that replays the run so far, unless that has outgrown the journal.
    pub fn replay(&self, settings: &Settings) -> Option<JournalledHost> {
        Some(JournalledHost::replaying(Rc::clone(&self.host), settings, self.journal.record()?.to_vec()))
    }

    /// Goes back to the start for another run; false if the journal did not hold the whole of this one.
    pub fn rewind(&mut self) -> bool {
        let is_whole = self.journal.rewind();
        if is_whole {
            self.output.rewind();
            self.aliases.clear();
        }
        is_whole
    }

    pub(crate) fn bookmark(&self) -> Bookmark {
        Bookmark { journal: self.journal.position, output: self.output.position(), aliases: self.aliases.clone() }
    }

    pub(crate) fn return_to(&mut self, bookmark: &Bookmark) {
        (self.journal.position, self.aliases) = (bookmark.journal, bookmark.aliases.clone());
        self.output.seek(bookmark.output);
    }

    /// Lets the run go differently from here on. This says how many pieces of input the host must give again.
    pub fn forget_future(&mut self) -> Result<usize, Stop> {
        self.output.forget_future().map(|()| self.journal.truncate())
    }

    pub fn check_interruption(&self) -> Result<(), Stop> {
        self.host.check_interruption()
    }

    pub fn wants_control(&self) -> bool {
        self.host.wants_control()
    }

    pub(crate) fn reserve(&self, size: u64) -> io::Result<Box<dyn AddressSpace>> {
        self.host.reserve(size)
    }

    /// Writes a message of mipsc's own to standard error, after the output so far. It is not journalled.
    pub fn tell(&mut self, message: &str) -> Result<(), Stop> {
        self.output.flush()?;
        self.errors.write(&*self.host, message.as_bytes())
    }

    /// Tells a warning, unless it is turned off, repeats another, or is one too many.
    pub fn warn(&mut self, program: &Program, warning: &Warning) -> Result<(), Stop> {
        if self.shown.admit(program, warning) { self.tell(&warning.text(program)) } else { Ok(()) }
    }

    /// The next bytes of standard input; none at its end.
    pub fn read_input(&mut self) -> Result<Vec<u8>, Stop> {
        let answer = self.journal.ask(Question::Input, || {
            self.output.flush()?;
            self.host.check_interruption()?;
            let mut bytes = vec![0; INPUT_CHUNKS[usize::from(std::mem::replace(&mut self.has_read, true))]];
            let count = match &mut self.input {
                Some(given) => given.read(&mut bytes).unwrap_or(0),
                None => self.host.read_input(&mut bytes)?,
            };
            bytes.truncate(count);
            Ok(Answer { number: 0, bytes })
        })?;
        Ok(answer.bytes)
    }

    pub fn poll_key(&mut self) -> Result<Key, Stop> {
        let number = self.journal.ask_number(Question::Key, || {
            self.output.flush()?;
            Ok(match if self.input.is_some() { Key::FromInput } else { self.host.poll_key() } {
                Key::FromInput => -2,
                Key::NotYet => -1,
                Key::Typed(key) => key.into(),
            })
        })?;
        Ok(u8::try_from(number).map_or(if number == -2 { Key::FromInput } else { Key::NotYet }, Key::Typed))
    }

    pub fn held_key(&mut self) -> Result<Option<u8>, Stop> {
        let number = self.journal.ask_number(Question::HeldKey, || Ok(self.host.held_key().map_or(-1, i64::from)))?;
        Ok(u8::try_from(number).ok())
    }

    /// The host, unless the run is repeating what is in the journal. A replay shows nothing and waits for nothing.
    fn live(&self) -> Option<&dyn Host> {
        self.journal.is_live().then_some(&*self.host)
    }

    pub fn wants_picture(&self, moment: Moment) -> bool {
        self.live().is_some_and(|host| host.wants_picture(moment))
    }

    pub fn show(&self, sight: Sight) {
        if let Some(host) = self.live() {
            host.show(sight);
        }
    }

    pub fn note_fruitless_poll(&self) {
        if let Some(host) = self.live() {
            host.note_fruitless_poll();
        }
    }

    /// It is journalled so that a replay knows how far the run had got, and does not wait again.
    pub fn end_slice(&mut self, least_time: Duration, is_idle: bool) -> Result<(), Stop> {
        let end = || self.output.flush().and_then(|()| self.host.end_slice(least_time, is_idle)).map(|()| 0);
        self.journal.ask_number(Question::Slice, end).map(|_| ())
    }

    pub fn write_errors(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let allowed = self.output.charge(bytes.len());
        self.journal.ask_number(Question::Write, || {
            self.output.flush()?;
            self.errors.write(&*self.host, &bytes[..allowed]).map(|()| 0)
        })?;
        if allowed < bytes.len() { Err(Stop::Limit(Limit::Output)) } else { Ok(()) }
    }

    /// Milliseconds since 1970.
    pub fn clock(&mut self) -> Result<i64, Stop> {
        self.journal.ask_number(Question::Clock, || Ok(self.host.clock()))
    }

    pub fn entropy(&mut self) -> Result<u64, Stop> {
        Ok(self.journal.ask_number(Question::Entropy, || Ok(self.host.entropy() as i64))? as u64)
    }

    pub fn sleep(&mut self, milliseconds: u32) -> Result<(), Stop> {
        let sleep = || self.output.flush().and_then(|()| self.host.sleep(milliseconds)).map(|()| 0);
        self.journal.ask_number(Question::Sleep, sleep).map(|_| ())
    }
}
