//! When to take a picture, and whether a game is running too fast to be played.

use std::time::Duration;

use crate::host::Moment;

/// A little under a sixtieth of a second, so that delays do not cost frames.
const FRAME: Duration = Duration::from_millis(14);
/// A game has usually finished drawing when it waits or polls, and a picture taken at another moment may be
/// half drawn. So those are taken only once it has gone this long without doing either.
const PATIENCE: Duration = Duration::from_millis(100);
/// A game that has changed this many pictures in a row without a wait has nothing to slow it but the processor.
const RESTLESS_PICTURES: u32 = 30;

#[derive(Default)]
pub struct Timing {
    taken: Option<Duration>,
    rested: Option<Duration>,
    /// When the program offered its picture before the sleep that is about to begin.
    start_of_sleep: Option<Duration>,
    restless_pictures: u32,
}

impl Timing {
    pub fn wants_picture(&mut self, moment: Moment, now: Duration) -> bool {
        let has_passed = |since: Option<Duration>, time| since.is_none_or(|since| now >= since + time);
        let is_wanted = match moment {
            Moment::Waiting(Some(time)) if time < FRAME => has_passed(self.taken, FRAME),
            Moment::Waiting(_) => true,
            Moment::Polling => has_passed(self.taken, FRAME),
            Moment::Running => has_passed(self.taken, FRAME) && has_passed(self.rested, PATIENCE),
        };
        if moment != Moment::Running {
            self.rested = Some(now);
        }
        self.start_of_sleep = matches!(moment, Moment::Waiting(Some(_))).then_some(now);
        if is_wanted {
            self.taken = Some(now);
        }
        is_wanted
    }

    pub fn take_start_of_sleep(&mut self) -> Option<Duration> {
        self.start_of_sleep.take()
    }

    /// The program has slept, read the clock or waited for input.
    pub fn note_pacing(&mut self) {
        self.restless_pictures = 0;
    }

    /// Says, once, that the game seems to need a speed limit.
    pub fn note_picture(&mut self, is_new: bool) -> bool {
        self.restless_pictures = if is_new { self.restless_pictures + 1 } else { 0 };
        self.restless_pictures == RESTLESS_PICTURES
    }
}
