//! What the running program and the page's server share.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mipsc_core::host::Note;
use mipsc_core::play::Typing;
use mipsc_core::program::Display;
use serde::Serialize;

/// The latest items of a sequence that only grows.
pub struct Recent<T, const MOST: usize> {
    items: VecDeque<T>,
    /// How many there have ever been.
    pub total: usize,
}

impl<T, const MOST: usize> Default for Recent<T, MOST> {
    fn default() -> Self {
        Recent { items: VecDeque::new(), total: 0 }
    }
}

impl<T: Copy, const MOST: usize> Recent<T, MOST> {
    pub fn extend(&mut self, items: &[T]) {
        self.items.extend(items);
        self.items.drain(..self.items.len().saturating_sub(MOST));
        self.total += items.len();
    }

    pub fn clear(&mut self) {
        self.items.clear();
    }

    /// Those that are still kept, after the first `seen` that there ever were.
    pub fn after(&self, seen: usize) -> impl Iterator<Item = T> {
        self.items.iter().copied().skip(self.items.len().saturating_sub(self.total.saturating_sub(seen)))
    }
}

/// What the page shows, apart from the picture, the console and the notes.
#[derive(Clone, Default, Serialize)]
pub struct Status {
    pub title: String,
    pub display: Option<Display>,
    /// If the program seems to draw, the address at which it most likely does.
    pub likely_base: Option<u32>,
    /// How many restarts there have been.
    pub run: u32,
    pub is_paused: bool,
    /// A service is waiting for a line.
    pub is_reading: bool,
    /// What has been typed of that line outside its field.
    pub draft: String,
    /// The Digital Lab Sim's left and right digit, once the program has used that device.
    pub digits: Option<[u8; 2]>,
    pub held_key: Option<u8>,
    pub exit_status: Option<u8>,
    /// The explanation of a fault or a limit.
    pub report: String,
}

#[derive(Default)]
pub struct State {
    pub status: Status,
    pub console: Recent<u8, { 1 << 16 }>,
    pub notes: Recent<Note, 64>,
    /// Rises with each change to the three fields above.
    pub version: usize,
    /// The columns and the rows as two 16-bit numbers, and then the colours.
    pub picture: Arc<[u8]>,
    pub picture_number: usize,
    pub typing: Typing,
    /// The line from the page that is being read, and whatever comes on standard input.
    pub input: VecDeque<u8>,
    /// Nothing will follow what is in those two.
    pub has_input_ended: bool,
    /// The display that the person has asked for, in place of the program's own.
    pub chosen_display: Option<Display>,
    pub wants_restart: bool,
    /// When a page last asked for anything.
    pub last_contact: Option<Instant>,
}

#[derive(Default)]
pub struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the state, and wakes whoever is waiting for that.
    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.lock());
        self.changed.notify_all();
        result
    }

    /// The same, for a change that the page has to hear of.
    pub fn publish(&self, change: impl FnOnce(&mut State)) {
        self.change(|state| {
            change(state);
            state.version += 1;
        });
    }

    /// The state, once it `is_ready` or `time` has passed.
    pub fn wait(&self, time: Duration, is_ready: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.lock(), time, |state| !is_ready(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}
