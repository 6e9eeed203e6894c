//! The commands that move a run, forward and back, until a breakpoint or a watchpoint fires.

use mipsc_core::isa::{self, Op};
use mipsc_core::program::Program;
use mipsc_core::stop::{Access, Fault, Limit, Stop};

use super::changes::History;
use super::expression::{Location, Number};
use super::places::starts_statement;
use super::point::{Point, Trigger, Watched};
use super::session::{Session, TOO_LONG};
use super::show::name_of_register;

/// The most instructions that a search for an earlier statement looks through at once.
const LONGEST_WINDOW: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Continue,
    /// So many of the user's instructions.
    Step(u64),
    /// So many basic instructions.
    StepBasic(u64),
    /// So many of the user's instructions, where a call counts as one.
    Next(u64),
    /// To the next `syscall`.
    Syscall,
    Finish,
    /// Until no more than so many calls are in progress.
    ReturnTo(u64),
    Back(u64),
    BackBasic(u64),
    ReverseContinue,
    /// To just before the last write to something, whatever points lie between.
    BackToWrite(Watched),
}

impl Motion {
    pub fn goes_back(self) -> bool {
        matches!(self, Motion::Back(_) | Motion::BackBasic(_) | Motion::ReverseContinue | Motion::BackToWrite(_))
    }
}

/// Why a motion ended.
#[derive(Clone, PartialEq, Debug)]
pub enum Pause {
    Arrived,
    Breakpoint(u32),
    /// Going forward, the access has just happened. Going back, it is the next thing to happen.
    Watchpoint {
        id: u32,
        access: Access,
        /// The address of the instruction that makes it.
        by: u32,
        location: Location,
        old: Option<Number>,
        new: Option<Number>,
    },
    AtStart,
    /// The run has not moved, for this reason.
    Refused(&'static str),
    /// The program exited, faulted, met a limit or was interrupted.
    Stopped(Stop),
}

impl Pause {
    /// For a watchpoint: who reads or changes what. Going back, that is about to happen.
    pub fn access(&self, program: &Program, went_back: bool) -> Option<String> {
        let &Pause::Watchpoint { access, by, location, old, new, .. } = self else { return None };
        let what = match location {
            Location::Register(register) => name_of_register(register),
            Location::Memory(address, _) => program.name_of(address),
        };
        let (verb, past, values) = match access {
            Access::Load => ("read", "read", old.map(|value| format!(", which is {value}"))),
            Access::Store => ("change", "changed", old.zip(new).map(|(old, new)| format!(" from {old} to {new}"))),
        };
        let subject =
            if went_back { format!("this is about to {verb}") } else { format!("{} {past}", program.locate(by)) };
        Some(format!("{subject} {what}{}", values.unwrap_or_default()))
    }
}

impl Session<'_> {
    /// Marks each word that could pause the run, so that the interpreter can go at full speed between them.
    fn mark(&mut self, also: impl Fn(u32, Op) -> bool) {
        let machine = self.machine();
        let is_marked = |word: &mipsc_core::program::Word| {
            let op = isa::decode(machine.memory.word(word.address).unwrap_or(word.bits), word.address);
            also(word.address, op)
                || self.points.iter().any(|point| point.is_enabled && point.may_fire_at(word.address, op))
        };
        let marks = machine.program.text.iter().map(is_marked).collect();
        self.timeline.mark(marks);
    }

    fn breakpoint_here(&self) -> Option<Pause> {
        let machine = self.machine();
        let is_here = |point: &&Point| {
            point.is_enabled
                && matches!(&point.trigger, Trigger::Reach(addresses) if addresses.contains(&machine.pc))
                && point.holds(machine)
        };
        self.points.iter().find(is_here).map(|point| Pause::Breakpoint(point.id))
    }

    /// Runs one basic instruction, and gives the watchpoint that it fired.
    pub(super) fn step(&mut self) -> Result<Option<Pause>, Stop> {
        let op = self.timeline.next_op().unwrap_or(Op::Nop);
        self.effects.foresee(&mut self.timeline.machine, op);
        let machine = &self.timeline.machine;
        let by = machine.pc;
        // What a service stores is not known yet, so its watchpoints note their first elements.
        let old_value =
            |point: &Point| point.reached_by(&self.effects).map(|it| it.0).or(point.location())?.read(machine).ok();
        let old_values: Vec<Option<Number>> = self.points.iter().map(old_value).collect();
        self.history.before_step(machine, &self.effects);
        let was_unknown = self.effects.may_store;
        self.timeline.step()?;
        let machine = &self.timeline.machine;
        self.effects.complete(machine);
        self.history.after_step(machine, &self.effects);
        let fired = |(point, old): (&Point, Option<Number>)| {
            let (location, access) = point.reached_by(&self.effects).filter(|_| point.holds(machine))?;
            let old = old.filter(|_| !was_unknown || access == Access::Load || Some(location) == point.location());
            Some(Pause::Watchpoint { id: point.id, access, by, location, old, new: location.read(machine).ok() })
        };
        Ok(self.points.iter().zip(old_values).find_map(fired))
    }

    /// Goes forward by at least one instruction, until a point fires or `has_arrived`. With `skips_to`, only marked
    /// words and that moment are looked at.
    fn forward(&mut self, skips_to: Option<u64>, mut has_arrived: impl FnMut(&Self) -> bool) -> Result<Pause, Stop> {
        loop {
            if self.timeline.now().is_multiple_of(1024) {
                self.machine().host.check_interruption()?;
            }
            if let Some(pause) = self.step()? {
                return Ok(pause);
            }
            let skipped = skips_to.map_or(Ok(()), |end| self.timeline.run_to(end));
            // A motion that is taken up again starts with a step, so an interruption must not hide a reason to pause here.
            if !matches!(skipped, Ok(()) | Err(Stop::Interrupted)) {
                return skipped.map(|()| Pause::Arrived);
            }
            match self.breakpoint_here() {
                Some(pause) => return Ok(pause),
                None if has_arrived(self) => return Ok(Pause::Arrived),
                None => skipped?,
            }
        }
    }

    pub(super) fn is_at_statement(&self) -> bool {
        starts_statement(self.machine().program, self.machine().pc)
    }

    /// Runs until no more than `depth` calls are in progress, and then to the start of a statement.
    fn return_to(&mut self, depth: u64) -> Result<Pause, Stop> {
        let frames = &self.calls().frames;
        let returns: std::collections::HashSet<u32> = frames.iter().map(|frame| frame.return_address).collect();
        self.mark(|address, _| returns.contains(&address));
        match self.forward(Some(u64::MAX), |session| session.calls().depth() <= depth)? {
            Pause::Arrived if !self.is_at_statement() => self.forward(None, Session::is_at_statement),
            pause => Ok(pause),
        }
    }

    fn next(&mut self) -> Result<Pause, Stop> {
        let depth = self.calls().depth();
        match self.forward(None, Session::is_at_statement)? {
            Pause::Arrived if self.calls().depth() > depth => self.return_to(depth),
            pause => Ok(pause),
        }
    }

    /// Goes back by `count` statements, by running through ever earlier stretches and noting where statements start.
    pub(super) fn back(&mut self, mut before: u64, mut count: u64) -> Result<Pause, Stop> {
        while before > self.start {
            let from =
                before.saturating_sub(count.saturating_mul(8).saturating_add(64).min(LONGEST_WINDOW)).max(self.start);
            self.timeline.go_to(from)?;
            let mut starts = Vec::new();
            while self.timeline.now() < before {
                starts.extend(self.is_at_statement().then_some(self.timeline.now()));
                if self.timeline.now() + 1 == before {
                    break;
                }
                self.timeline.step()?;
            }
            if let Some(position) = (starts.len() as u64).checked_sub(count) {
                return self.timeline.go_to(starts[position as usize]).map(|()| Pause::Arrived);
            }
            (before, count) = (from, count - starts.len() as u64);
        }
        self.timeline.go_to(self.start).map(|()| Pause::AtStart)
    }

    /// Goes back to the last point that fired before a moment. Each stretch between checkpoints is run forward again.
    fn reverse_continue(&mut self, mut before: u64) -> Result<Pause, Stop> {
        self.mark(|_, _| false);
        while before > self.start && self.points.iter().any(|point| point.is_enabled) {
            let (from, mut last) = (self.timeline.checkpoint_before(before).max(self.start), None);
            self.timeline.go_to(from)?;
            while {
                self.timeline.run_to(before)?;
                self.timeline.now() < before
            } {
                let (moment, breakpoint) = (self.timeline.now(), self.breakpoint_here());
                last = self.step()?.or(breakpoint).map(|pause| (moment, pause)).or(last);
            }
            if let Some((moment, pause)) = last {
                return self.timeline.go_to(moment).map(|()| pause);
            }
            before = from;
        }
        self.timeline.go_to(self.start).map(|()| Pause::AtStart)
    }

    /// If nothing has written it, the run stays where it is.
    fn back_to_write(&mut self, watched: Watched, before: u64) -> Result<Pause, Stop> {
        let trigger = Trigger::Access { watched, on_reads: false, on_writes: true };
        let point =
            Point { id: 0, text: String::new(), trigger, condition: None, is_enabled: true, is_temporary: false };
        let points = std::mem::replace(&mut self.points, vec![point]);
        let pause = self.reverse_continue(before);
        self.points = points;
        Ok(match pause? {
            Pause::AtStart => Pause::Refused("no instruction has written it"),
            pause => pause,
        })
    }

    fn make(&mut self, motion: Motion) -> Result<Pause, Stop> {
        // An instruction that faulted has not run, so going back starts from just before it. One that exited has run.
        let before = match &self.end {
            Some((Stop::Exit(_), moment)) => moment + 1,
            Some((Stop::Fault(Fault::BadJump { .. } | Fault::RanOffTheEnd), _)) | None => self.timeline.now(),
            Some((_, moment)) => *moment,
        };
        let has_exited = matches!(self.end, Some((Stop::Exit(_), _)));
        if let (Some((stop, _)), false) = (self.end.take(), motion.goes_back()) {
            return Err(stop);
        }
        match motion {
            Motion::Step(0) | Motion::StepBasic(0) | Motion::Next(0) => Ok(Pause::Arrived),
            Motion::Back(0) => self.make(Motion::BackBasic(0)),
            Motion::Continue if let Some(pause) = self.breakpoint_here().filter(|_| !self.has_moved) => Ok(pause),
            Motion::Continue | Motion::Syscall => {
                self.mark(|_, op| motion == Motion::Syscall && op == Op::Syscall);
                self.forward(Some(u64::MAX), |session| {
                    motion == Motion::Syscall && session.timeline.next_op() == Some(Op::Syscall)
                })
            }
            Motion::Step(mut count) => self.forward(None, |session| {
                count -= u64::from(session.is_at_statement());
                count == 0
            }),
            Motion::StepBasic(count) => {
                let end = self.timeline.now().saturating_add(count);
                self.mark(|_, _| false);
                self.forward(Some(end), |session| session.timeline.now() == end)
            }
            Motion::Next(count) => {
                (0..count).map(|_| self.next()).find(|pause| *pause != Ok(Pause::Arrived)).unwrap_or(Ok(Pause::Arrived))
            }
            Motion::ReturnTo(depth) => self.return_to(depth),
            Motion::Finish => match self.calls().depth().checked_sub(1) {
                Some(depth) => self.return_to(depth),
                None => self.make(Motion::Continue),
            },
            Motion::Back(count) => self.back(before, count),
            Motion::BackBasic(count) => {
                let moment = before.checked_sub(count).filter(|&moment| moment >= self.start);
                self.timeline
                    .go_to(moment.unwrap_or(self.start))
                    .map(|()| moment.map_or(Pause::AtStart, |_| Pause::Arrived))
            }
            // The exit itself cannot be run again, but a breakpoint on it still counts.
            Motion::ReverseContinue if has_exited => {
                self.timeline.go_to(before - 1)?;
                self.breakpoint_here().map_or_else(|| self.reverse_continue(before - 1), Ok)
            }
            Motion::ReverseContinue => self.reverse_continue(before),
            Motion::BackToWrite(watched) => self.back_to_write(watched, before - u64::from(has_exited)),
        }
    }

    /// Moves the run. The error is a failure of the system, after which the session is of no more use.
    pub fn go(&mut self, motion: Motion) -> Result<Pause, Stop> {
        if motion.goes_back() && !self.timeline.can_go_back() {
            return Ok(Pause::Refused(TOO_LONG));
        }
        let host = self.timeline.host.clone();
        let timeout = self.assembly.program.settings.timeout_micros;
        let was_at = self.timeline.now();
        let ended = self.end.clone();
        self.history = History::before_motion(self.machine());
        self.console.take_interruption();
        host.deadline.set(timeout.map(|micros| self.console.system().clock() + micros.div_ceil(1000) as i64));
        host.is_interruptible.set(true);
        host.is_resumable.set(!motion.goes_back());
        let result = self.make(motion);
        host.is_interruptible.set(false);
        self.has_moved = true;
        self.timeline.machine.host.output.flush()?;
        let now = self.timeline.now();
        let pause = match result {
            Ok(refusal @ Pause::Refused(_)) => {
                self.end = ended;
                self.return_to_place(was_at).map(|()| refusal)?
            }
            Ok(pause) => pause,
            Err(stop @ (Stop::Interrupted | Stop::Limit(Limit::Time))) => Pause::Stopped(stop),
            Err(stop @ (Stop::Exit(_) | Stop::Fault(_) | Stop::Limit(_))) => {
                let moment = match stop {
                    Stop::Limit(Limit::Steps) => now,
                    Stop::Fault(Fault::Sanitizer { .. }) => self.timeline.sanitized,
                    _ => now.saturating_sub(1),
                };
                self.end = ended.filter(|_| now == was_at).or(Some((stop.clone(), moment)));
                Pause::Stopped(stop)
            }
            Err(failure) => return Err(failure),
        };
        if let Pause::Breakpoint(id) | Pause::Watchpoint { id, .. } = pause {
            self.points.retain(|point| !(point.is_temporary && point.id == id));
        }
        Ok(pause)
    }
}
