//! Holding a program back: to `--speed`, and while it only waits.

use std::time::Duration;

/// A program that polls for a key or for the time sleeps for a millisecond after this many polls within
/// one. That leaves the core nearly idle, and is still as often as MARS can poll.
const POLLS_A_MILLISECOND: u32 = 400;
const MILLISECOND: Duration = Duration::from_millis(1);
/// How long a slice lasts at least if the program did nothing new in it.
const IDLE_SLICE: Duration = Duration::from_millis(3);
/// A program that has fallen behind its speed may catch up by this much, which makes up for sleeps that overshoot.
const MOST_CREDIT: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct Pace {
    polls: u32,
    polls_began: Option<Duration>,
    slice_ended: Option<Duration>,
}

impl Pace {
    /// Gives the time for which the program should now rest, if it should.
    pub fn note_fruitless_poll(&mut self, now: impl FnOnce() -> Duration) -> Option<Duration> {
        self.polls = (self.polls + 1) % POLLS_A_MILLISECOND;
        let now = (self.polls == 0).then(now)?;
        let rest = self.polls_began.is_some_and(|began| now < began + MILLISECOND).then_some(MILLISECOND);
        self.polls_began = Some(now + rest.unwrap_or_default());
        rest
    }

    /// When a slice that has just been run may end.
    pub fn end_of_slice(&mut self, least_time: Duration, is_idle: bool, now: Duration) -> Duration {
        let least_time = if is_idle { least_time.max(IDLE_SLICE) } else { least_time };
        let earliest = now.saturating_sub(MOST_CREDIT);
        *self.slice_ended.insert((self.slice_ended.unwrap_or(now) + least_time).max(earliest))
    }
}
