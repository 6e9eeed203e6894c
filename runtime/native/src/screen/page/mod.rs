//! The page, as the running program's thread uses it.

mod server;
mod state;

use std::io::{self, IsTerminal, Read};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use mipsc_core::host::{Key, Sight};
use mipsc_core::program::{Display, Program};
use mipsc_core::stop::Stop;

use crate::os::{self, POLLING_INTERVAL};
use crate::process::tell;
use state::{Shared, State, Status};

/// A page that has asked for nothing in this long has been closed.
const SILENCE: Duration = Duration::from_secs(4);
/// How long a program that has ended waits for its page to be opened for the first time.
const FIRST_VISIT: Duration = Duration::from_secs(30);
/// Standard input is not read further ahead than this.
const MOST_INPUT: usize = 1 << 16;

/// The page outlives a run, and the program that was assembled for it.
static PAGE: OnceLock<Page> = OnceLock::new();

pub struct Page {
    pub address: String,
    shared: Arc<Shared>,
    timeout: Option<Duration>,
}

/// Standard input goes on working beside the page, so a script can feed a program that a person watches.
/// Its end is the end of the input, unless it was empty: then there is no script, and the person types.
fn forward_standard_input(shared: &Shared) {
    let mut bytes = [0; 4096];
    let mut was_used = io::stdin().is_terminal();
    while let Ok(count @ 1..) = io::stdin().read(&mut bytes) {
        while shared.wait(SILENCE, |state| state.input.len() < MOST_INPUT).input.len() >= MOST_INPUT {}
        shared.change(|state| state.input.extend(&bytes[..count]));
        was_used = true;
    }
    shared.change(|state| state.has_input_ended |= was_used);
}

impl Page {
    pub fn served() -> Option<&'static Page> {
        PAGE.get()
    }

    pub fn serve(program: &Program) -> io::Result<&'static Page> {
        let shared = Arc::new(Shared::default());
        let address = server::start(&shared)?;
        let forwarded = Arc::clone(&shared);
        std::thread::Builder::new().spawn(move || forward_standard_input(&forwarded))?;
        let timeout = program.settings.timeout_micros.map(Duration::from_micros);
        Ok(PAGE.get_or_init(|| Page { address, shared, timeout }))
    }

    pub fn introduce(&self, program: &Program) {
        self.shared.publish(|state| {
            state.status.title = program.files.first().cloned().unwrap_or_default();
            state.status.display = program.layout.display;
            state.status.likely_base = program.settings.viewing.likely_base;
        });
    }

    pub fn chosen_display(&self) -> Option<Display> {
        self.shared.lock().chosen_display
    }

    /// Waits until the state `is_ready`, unless the run is interrupted or restarted first.
    fn wait(&self, is_ready: impl Fn(&State) -> bool, at_most: impl Fn() -> Duration) -> Result<(), Stop> {
        loop {
            let state =
                self.shared.wait(at_most().min(POLLING_INTERVAL), |state| is_ready(state) || state.wants_restart);
            if state.wants_restart {
                return Err(Stop::Interrupted);
            }
            if is_ready(&state) {
                return Ok(());
            }
            os::check_interruption()?;
        }
    }

    /// A game would be lost before a person had opened its page. A script has no need to be waited for.
    pub fn wait_for_a_player(&self) {
        if io::stdin().is_terminal() && self.timeout.is_none() {
            _ = self.wait(|state| state.last_contact.is_some(), || POLLING_INTERVAL);
        }
    }

    /// Sleeps, and goes on sleeping for as long as the page is paused.
    pub fn sleep_until(&self, end: Instant) -> Result<(), Stop> {
        let left = || end.checked_duration_since(Instant::now()).unwrap_or(POLLING_INTERVAL);
        self.wait(|state| !state.status.is_paused && Instant::now() >= end, left)
    }

    fn wait_while_paused(&self) -> Result<(), Stop> {
        self.wait(|state| !state.status.is_paused, || POLLING_INTERVAL)
    }

    pub fn read_line(&self, bytes: &mut [u8]) -> Result<usize, Stop> {
        let waited = self.wait_for_input();
        self.shared.publish(|state| state.status.is_reading = false);
        waited.map(|()| self.shared.change(|state| state.input.read(bytes).unwrap_or(0)))
    }

    /// A typed line shows when it is read, so that one which was typed ahead still follows its prompt.
    fn wait_for_input(&self) -> Result<(), Stop> {
        loop {
            self.wait_while_paused()?;
            let mut is_ready = false;
            self.shared.publish(|state| {
                if state.input.is_empty() {
                    let line = state.typing.next_line();
                    let line = line.or_else(|| state.has_input_ended.then(|| std::mem::take(&mut state.typing.draft)));
                    state.input.extend(line.iter().flat_map(|line| line.bytes()));
                    state.console.extend(line.unwrap_or_default().as_bytes());
                }
                is_ready = !state.input.is_empty() || state.has_input_ended;
                state.status.is_reading = !is_ready;
                state.status.draft = state.typing.draft.clone();
            });
            if is_ready {
                return Ok(());
            }
            let has_news = |state: &State| !state.input.is_empty() || !state.typing.is_empty() || state.has_input_ended;
            self.wait(has_news, || POLLING_INTERVAL)?;
        }
    }

    pub fn poll_key(&self) -> Key {
        let mut state = self.shared.lock();
        state.typing.next_key().or_else(|| state.input.pop_front()).map_or(Key::NotYet, Key::Typed)
    }

    pub fn held_key(&self) -> Option<u8> {
        self.shared.lock().status.held_key
    }

    pub fn print(&self, bytes: &[u8]) -> Result<(), Stop> {
        self.wait_while_paused().map(|()| self.shared.publish(|state| state.console.extend(bytes)))
    }

    pub fn show(&self, sight: Sight) {
        match sight {
            Sight::Picture(picture) => {
                let size = [picture.columns, picture.rows].map(|side| (side as u16).to_le_bytes());
                let bytes = [size.as_flattened(), &picture.rgb].concat().into();
                self.shared.change(|state| (state.picture, state.picture_number) = (bytes, state.picture_number + 1));
            }
            Sight::Digits(digits) if self.shared.lock().status.digits == Some(digits) => {}
            Sight::Digits(digits) => self.shared.publish(|state| state.status.digits = Some(digits)),
            Sight::Note(note) => self.shared.publish(|state| state.notes.extend(&[note])),
        }
    }

    pub fn end(&self, exit_status: u8, report: String) {
        self.shared.publish(|state| (state.status.exit_status, state.status.report) = (Some(exit_status), report));
    }

    pub fn wants_restart(&self) -> bool {
        self.shared.lock().wants_restart && !os::is_terminating()
    }

    /// Leaves nothing of the last run.
    pub fn restart(&self) {
        self.shared.publish(|state| {
            let Status { title, display, likely_base, run, .. } = std::mem::take(&mut state.status);
            state.status = Status { title, display, likely_base, run: run + 1, ..Status::default() };
            state.console.clear();
            state.typing = Default::default();
            state.input.clear();
            state.has_input_ended = false;
            state.wants_restart = false;
        });
    }

    /// Keeps the page of a program that has ended until it is closed, or a restart is asked for.
    /// A timeout limits this wait too.
    pub fn linger(&self) {
        if !os::is_terminating() {
            tell("The program has ended. Close its page, or press Ctrl-C.\n");
        }
        let ended = Instant::now();
        let is_over = |state: &State| {
            let is_closed =
                state.last_contact.map_or(ended.elapsed() > FIRST_VISIT, |contact| contact.elapsed() > SILENCE);
            is_closed || self.timeout.is_some_and(|timeout| ended.elapsed() > timeout)
        };
        _ = self.wait(is_over, || POLLING_INTERVAL);
    }
}
