//! The host of a run that someone is watching. It adds a view to the ordinary host.

use std::cell::{Cell, RefCell};
use std::io;
use std::time::{Duration, Instant};

use mipsc_core::host::{FileSystem, Host, Key, Moment, OpenFile, Sight, Stream};
use mipsc_core::memory::AddressSpace;
use mipsc_core::picture::Picture;
use mipsc_core::play::Timing;
use mipsc_core::program::Program;
use mipsc_core::stop::Stop;

use super::page::Page;
use super::terminal::Terminal;
use crate::host::{EPOCH, System, sleep_until};
use crate::os;

const SPEED_HINT: &str =
    "note: this program never waits, so it runs as fast as it can; `--speed mars` slows it to MARS's pace\n";

const LAB_HINT: &str = "note: this program uses the Digital Lab Sim; `--web` shows its digits and its keypad\n";

pub enum View {
    Terminal(RefCell<Terminal>),
    Page(&'static Page),
    /// A terminal, for a program that has devices and no picture.
    Text,
}

pub struct Viewer {
    view: View,
    system: System,
    timing: RefCell<Timing>,
    shown: RefCell<Option<Picture>>,
    may_hint: Cell<bool>,
    may_mention_lab: Cell<bool>,
}

impl Viewer {
    pub fn new(view: View, program: &Program) -> Viewer {
        // A program that reads no keys is no game, and is welcome to its speed.
        let may_hint = program.settings.viewing.speed.is_none() && program.layout.devices.is_some();
        let system = System::default();
        // Keys that are pressed during a game's opening would otherwise be echoed under its picture.
        if matches!(view, View::Terminal(_)) && program.layout.devices.is_some() {
            system.keyboard.borrow_mut().listen();
        }
        Viewer {
            view,
            system,
            timing: RefCell::default(),
            shown: RefCell::default(),
            may_hint: may_hint.into(),
            may_mention_lab: (!program.settings.no_warnings).into(),
        }
    }

    pub fn page(&self) -> Option<&'static Page> {
        if let View::Page(page) = self.view { Some(page) } else { None }
    }

    pub fn draws_in_terminal(&self) -> bool {
        matches!(self.view, View::Terminal(_))
    }

    fn show_picture(&self, picture: Picture) {
        let is_new = self.shown.borrow().as_ref() != Some(&picture);
        match &self.view {
            View::Terminal(terminal) => terminal.borrow_mut().draw(&picture),
            View::Page(page) if is_new => page.show(Sight::Picture(picture.clone())),
            View::Page(_) | View::Text => {}
        }
        self.shown.replace(Some(picture));
        if self.timing.borrow_mut().note_picture(is_new) && self.may_hint.replace(false) {
            _ = self.write(Stream::Errors, SPEED_HINT.as_bytes());
        }
    }
}

impl Host for Viewer {
    fn read_input(&self, bytes: &mut [u8]) -> Result<usize, Stop> {
        self.timing.borrow_mut().note_pacing();
        match self.page() {
            Some(page) => page.read_line(bytes),
            None => self.system.read_input(bytes),
        }
    }

    fn input_file(&self) -> Option<Box<dyn OpenFile>> {
        self.page().map_or_else(|| self.system.input_file(), |_| None)
    }

    fn poll_key(&self) -> Key {
        self.page().map_or_else(|| self.system.poll_key(), Page::poll_key)
    }

    fn held_key(&self) -> Option<u8> {
        self.page()?.held_key()
    }

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop> {
        if let Some(page) = self.page() {
            page.print(bytes)?;
        }
        self.system.write(stream, bytes)
    }

    fn is_terminal(&self, stream: Stream) -> bool {
        self.page().is_some() || self.system.is_terminal(stream)
    }

    fn wants_picture(&self, moment: Moment) -> bool {
        self.timing.borrow_mut().wants_picture(moment, EPOCH.elapsed())
    }

    fn show(&self, sight: Sight) {
        match (sight, self.page()) {
            (Sight::Picture(picture), _) => self.show_picture(picture),
            (sight, Some(page)) => page.show(sight),
            (Sight::Digits(_), None) if self.may_mention_lab.replace(false) => {
                _ = self.write(Stream::Errors, LAB_HINT.as_bytes())
            }
            (_, None) => {}
        }
    }

    fn files(&self) -> &dyn FileSystem {
        self.system.files()
    }

    fn clock(&self) -> i64 {
        self.timing.borrow_mut().note_pacing();
        self.system.clock()
    }

    fn entropy(&self) -> u64 {
        self.system.entropy()
    }

    fn sleep(&self, milliseconds: u32) -> Result<(), Stop> {
        if milliseconds > 0 {
            self.timing.borrow_mut().note_pacing();
        }
        // Showing the picture is part of the sleep, or a game that sleeps 16 ms would fall short of 60 frames a second.
        let began = self.timing.borrow_mut().take_start_of_sleep().map_or_else(Instant::now, |time| *EPOCH + time);
        let end = began + Duration::from_millis(milliseconds.into());
        self.page().map_or_else(|| sleep_until(end, os::check_interruption), |page| page.sleep_until(end))
    }

    fn note_fruitless_poll(&self) {
        self.system.note_fruitless_poll();
    }

    fn end_slice(&self, least_time: Duration, is_idle: bool) -> Result<(), Stop> {
        self.system.end_slice(least_time, is_idle)?;
        self.page().map_or(Ok(()), |page| page.sleep_until(Instant::now()))
    }

    fn check_interruption(&self) -> Result<(), Stop> {
        self.system.check_interruption()
    }

    fn reserve(&self, size: u64) -> io::Result<Box<dyn AddressSpace>> {
        self.system.reserve(size)
    }
}
