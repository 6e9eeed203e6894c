//! The host of a program that someone runs on the page.
//!
//! Where another host would wait, this one notes what for and asks for control. The debugger then pauses the run, and
//! takes it up again in a later turn.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::time::Duration;

use mipsc_core::host::{FileSystem, Host, Key, Moment, Sight, Stream};
use mipsc_core::memory::AddressSpace;
use mipsc_core::picture::Picture;
use mipsc_core::play::{Pace, Timing, Typing};
use mipsc_core::stop::Stop;
use mipsc_inspect::debug::Console;
use serde_json::json;

use crate::browser::{self, event, uptime};
use crate::files::Files;

/// The page's messages are heard only between turns.
const LONGEST_TURN: Duration = Duration::from_millis(20);
/// A program that prints this much in a turn rests, so that the page can keep up. A write counts as at least a kilobyte.
const MOST_PRINTED: usize = 1 << 18;
const LEAST_WRITE: usize = 1 << 10;
const PRINTERS_REST: Duration = Duration::from_millis(8);

#[derive(Clone, Copy, PartialEq)]
pub enum Awaited {
    Line,
    Key,
}

/// What has happened in the present turn.
#[derive(Clone, Copy, Default)]
struct Turn {
    began: Duration,
    printed: usize,
    has_slept: bool,
    has_missed_key_since_sleep: bool,
}

#[derive(Default)]
pub struct Player {
    files: Rc<Files>,
    pub typing: RefCell<Typing>,
    pub has_input_ended: Cell<bool>,
    pub held_key: Cell<Option<u8>>,
    /// The run cannot go on before this time, nor before this has been typed.
    pub wake: Cell<Duration>,
    pub awaited: Cell<Option<Awaited>>,
    /// It is set once a game has shown that nothing but the processor slows it.
    pub is_restless: Cell<bool>,
    wants_control: Cell<bool>,
    turn: Cell<Turn>,
    pace: RefCell<Pace>,
    timing: RefCell<Timing>,
    picture: RefCell<Option<Picture>>,
    digits: Cell<Option<[u8; 2]>>,
}

impl Player {
    pub fn new(files: Rc<Files>) -> Player {
        Player { files, ..Player::default() }
    }

    pub fn begin_turn(&self) {
        self.wants_control.set(false);
        self.turn.set(Turn { began: uptime(), ..Turn::default() });
    }

    fn rest_until(&self, wake: Duration) {
        self.wake.update(|earlier| earlier.max(wake));
        self.wants_control.set(true);
    }

    /// Sends something that a program can make without end.
    fn tell(&self, name: &str, body: serde_json::Value, bytes: &[u8]) {
        event(name, body, bytes);
        self.turn.update(|turn| Turn { printed: turn.printed + bytes.len().max(LEAST_WRITE), ..turn });
        if self.turn.get().printed > MOST_PRINTED {
            self.rest_until(uptime() + PRINTERS_REST);
        }
    }

    /// Says whether the picture is new.
    pub fn show_picture(&self, picture: Picture) -> bool {
        let is_new = self.picture.borrow().as_ref() != Some(&picture);
        if is_new {
            event("mipsc/picture", json!({"columns": picture.columns, "rows": picture.rows}), &picture.rgb);
            self.picture.replace(Some(picture));
        }
        is_new
    }
}

impl Console for Player {
    /// A typed line shows when it is read, so that one which was typed ahead still follows its prompt.
    fn read_line(&self) -> Option<Vec<u8>> {
        self.timing.borrow_mut().note_pacing();
        let mut typing = self.typing.borrow_mut();
        let line = typing.next_line().or_else(|| self.has_input_ended.get().then(|| std::mem::take(&mut typing.draft)));
        match &line {
            Some(line) => event("mipsc/print", json!({"stream": "input"}), line.as_bytes()),
            None => self.awaited.set(Some(Awaited::Line)),
        }
        line.map(String::into_bytes)
    }

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop> {
        Host::write(self, stream, bytes)
    }

    /// The debugger asks this every few thousand instructions, which makes it the place to look at the time.
    fn take_interruption(&self) -> bool {
        self.wants_control.update(|wants| wants || uptime() > self.turn.get().began + LONGEST_TURN);
        false
    }

    fn sleep(&self, milliseconds: u32, _: &dyn Fn() -> Result<(), Stop>) -> Result<(), Stop> {
        Host::sleep(self, milliseconds)
    }

    fn poll_key(&self) -> Key {
        Host::poll_key(self)
    }

    fn system(&self) -> &dyn Host {
        self
    }
}

impl Host for Player {
    fn read_input(&self, _: &mut [u8]) -> Result<usize, Stop> {
        unreachable!("the debugger reads input by lines")
    }

    fn poll_key(&self) -> Key {
        let key = self.typing.borrow_mut().next_key();
        self.turn.update(|turn| Turn { has_missed_key_since_sleep: turn.has_slept && key.is_none(), ..turn });
        key.map_or(Key::NotYet, Key::Typed)
    }

    fn held_key(&self) -> Option<u8> {
        self.held_key.get()
    }

    fn wants_picture(&self, moment: Moment) -> bool {
        self.timing.borrow_mut().wants_picture(moment, uptime())
    }

    fn show(&self, sight: Sight) {
        match sight {
            Sight::Picture(picture) => {
                let is_restless = self.timing.borrow_mut().note_picture(self.show_picture(picture));
                self.is_restless.update(|was| was || is_restless);
            }
            Sight::Digits(digits) if self.digits.replace(Some(digits)) == Some(digits) => {}
            Sight::Digits(digits) => self.tell("mipsc/digits", json!({"digits": digits}), &[]),
            Sight::Note(note) => self.tell("mipsc/note", json!(note), &[]),
        }
    }

    fn note_fruitless_poll(&self) {
        if let Some(rest) = self.pace.borrow_mut().note_fruitless_poll(uptime) {
            self.rest_until(uptime() + rest);
        }
    }

    fn end_slice(&self, least_time: Duration, is_idle: bool) -> Result<(), Stop> {
        let now = uptime();
        let end = self.pace.borrow_mut().end_of_slice(least_time, is_idle, now);
        if end > now {
            self.rest_until(end);
        }
        Ok(())
    }

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop> {
        self.tell("mipsc/print", json!({"stream": if stream == Stream::Output { "output" } else { "errors" }}), bytes);
        Ok(())
    }

    fn is_terminal(&self, _: Stream) -> bool {
        true
    }

    fn files(&self) -> &dyn FileSystem {
        &*self.files
    }

    fn clock(&self) -> i64 {
        self.timing.borrow_mut().note_pacing();
        browser::clock()
    }

    fn entropy(&self) -> u64 {
        browser::entropy()
    }

    /// The sleep is taken after the instruction. So a service that sleeps again, as one does while it waits for a
    /// key, has to be interrupted.
    fn sleep(&self, milliseconds: u32) -> Result<(), Stop> {
        let turn = self.turn.get();
        if milliseconds == 0 {
            return Ok(());
        } else if turn.has_slept {
            self.awaited.set(turn.has_missed_key_since_sleep.then_some(Awaited::Key));
            return Err(Stop::Interrupted);
        }
        self.turn.set(Turn { has_slept: true, ..turn });
        let mut timing = self.timing.borrow_mut();
        timing.note_pacing();
        self.rest_until(
            timing.take_start_of_sleep().unwrap_or_else(uptime) + Duration::from_millis(milliseconds.into()),
        );
        Ok(())
    }

    fn check_interruption(&self) -> Result<(), Stop> {
        Ok(())
    }

    fn wants_control(&self) -> bool {
        self.wants_control.get()
    }

    fn reserve(&self, _: u64) -> io::Result<Box<dyn AddressSpace>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
