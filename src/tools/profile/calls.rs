//! Who calls whom, and what each call costs with all that it calls in turn.
//!
//! Counts of blocks cannot tell that, because a routine's cost depends on who called it. So the interpreter replays the
//! run, and this reads the running total whenever a call begins or ends.

use std::collections::VecDeque;

use mipsc_core::interpret::{Frame, MOST_FRAMES, Observer, Step, Transfer};
use mipsc_core::machine::Machine;
use mipsc_core::stop::Stop;
use rustc_hash::FxHashMap;

use super::Tally;

/// The calls from one instruction to one address.
#[derive(Clone, Copy, Default)]
pub struct Calls {
    pub count: u64,
    pub tally: Tally,
}

/// A routine is *active* while it runs, and while a call from it or to it is in progress. Recursion makes it active for
/// several reasons at once, and its cost is still counted once.
#[derive(Clone, Copy, Default)]
struct Activity {
    reasons: u32,
    since: Tally,
    with_callees: Tally,
}

pub struct CallWatcher {
    /// For each word of text, its routine's number and what one run of it adds.
    words: Vec<(usize, Tally)>,
    total: Tally,
    routines: Vec<Activity>,
    current: usize,
    /// Each call in progress, with its two routines and the total when it began.
    frames: VecDeque<(Frame, [usize; 2], Tally)>,
    calls: FxHashMap<(u32, u32), Calls>,
}

impl CallWatcher {
    pub fn new(words: Vec<(usize, Tally)>, routines: usize) -> CallWatcher {
        let mut routines = vec![Activity::default(); routines.max(1)];
        routines[0].reasons = 1;
        CallWatcher {
            words,
            total: Tally::default(),
            routines,
            current: 0,
            frames: VecDeque::new(),
            calls: FxHashMap::default(),
        }
    }

    fn enter(&mut self, routine: usize) {
        let activity = &mut self.routines[routine];
        activity.reasons += 1;
        if activity.reasons == 1 {
            activity.since = self.total;
        }
    }

    fn leave(&mut self, routine: usize) {
        let activity = &mut self.routines[routine];
        activity.reasons -= 1;
        if activity.reasons == 0 {
            activity.with_callees += self.total - activity.since;
        }
    }

    fn end_call(&mut self, (frame, routines, began): (Frame, [usize; 2], Tally)) {
        let calls = self.calls.entry((frame.call, frame.routine)).or_default();
        calls.count += 1;
        calls.tally += self.total - began;
        routines.into_iter().for_each(|routine| self.leave(routine));
    }

    /// Each routine's cost with its callees, and the calls by the addresses that they go from and to.
    pub fn finish(mut self) -> (Vec<Tally>, FxHashMap<(u32, u32), Calls>) {
        std::mem::take(&mut self.frames).into_iter().for_each(|call| self.end_call(call));
        self.leave(self.current);
        (self.routines.iter().map(|activity| activity.with_callees).collect(), self.calls)
    }
}

impl Observer for CallWatcher {
    #[inline]
    fn before(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        let Some(index) = step.index.or_else(|| machine.program.index_of(step.pc)) else { return Ok(()) };
        let (routine, tally) = self.words[index];
        if routine != self.current {
            self.enter(routine);
            let left = std::mem::replace(&mut self.current, routine);
            self.leave(left);
        }
        self.total += tally;
        Ok(())
    }

    fn arrive(&mut self, machine: &mut Machine, _: u32, transfer: Transfer) -> Result<(), Stop> {
        match transfer {
            Transfer::Call(frame) => {
                // `jal` used as a goto never returns, so the oldest call is taken to have ended.
                if let Some(oldest) = (self.frames.len() == MOST_FRAMES).then(|| self.frames.pop_front()).flatten() {
                    self.end_call(oldest);
                }
                let callee = machine.program.index_of(frame.routine).map_or(self.current, |index| self.words[index].0);
                let routines = [self.current, callee];
                routines.into_iter().for_each(|routine| self.enter(routine));
                self.frames.push_back((frame, routines, self.total));
            }
            Transfer::Return { skipped, .. } => {
                for _ in 0..=skipped {
                    self.frames.pop_back().into_iter().for_each(|call| self.end_call(call));
                }
            }
            Transfer::StrayReturn | Transfer::Jump => {}
        }
        Ok(())
    }
}
