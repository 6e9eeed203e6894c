//! The commands that move a run, forward and back, until a breakpoint or a watchpoint fires.

use std::rc::Rc;
use std::time::{Duration, Instant};

use mipsc_core::explain;
use mipsc_core::interpret::CallStack;
use mipsc_core::isa::{self, Op, Reg};
use mipsc_core::machine::{Launch, Machine};
use mipsc_core::outcome::Scene;
use mipsc_core::program::Program;
use mipsc_core::stop::{Fault, Limit, Stop};

use super::console::{Console, DebugHost};
use super::expression::{Expression, Location, Number};
use super::places::starts_statement;
use super::point::{Point, Trigger};
use super::timeline::Timeline;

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
}

impl Motion {
    pub fn goes_back(self) -> bool {
        matches!(self, Motion::Back(_) | Motion::BackBasic(_) | Motion::ReverseContinue)
    }
}

/// Why a motion ended.
#[derive(Clone, PartialEq, Debug)]
pub enum Pause {
    Arrived,
    Breakpoint(u32),
    /// Going forward, the write has just happened. Going back, it is the next thing to happen.
    Watchpoint {
        id: u32,
        writer: u32,
        location: Location,
        old: Option<Number>,
        new: Option<Number>,
    },
    AtStart,
    /// The program exited, faulted, met a limit or was interrupted.
    Stopped(Stop),
}

pub struct Session<'p> {
    timeline: Timeline<'p>,
    console: Rc<dyn Console>,
    input: Option<Vec<u8>>,
    pub points: Vec<Point>,
    next_id: u32,
    /// The moment at which the user's first instruction is next.
    start: u64,
    /// Whether the run has been moved since it began. Until then, a breakpoint on its first line has yet to be reached.
    has_moved: bool,
    /// Why the run cannot go on, and the moment before the instruction that ended it.
    end: Option<(Stop, u64)>,
    /// The registers before the last motion.
    pub earlier: [u32; Reg::COUNT],
}

impl<'p> Session<'p> {
    /// A run that is paused at the user's first instruction. With no `input`, the program reads from the console.
    pub fn new(
        program: &'p Program,
        launch: Launch,
        console: Rc<dyn Console>,
        input: Option<Vec<u8>>,
    ) -> Result<Session<'p>, Stop> {
        let mut timeline = Timeline::new(program, launch, DebugHost::new(console.clone(), input.as_deref()))?;
        while program.is_startup(timeline.machine.pc) {
            timeline.step()?;
        }
        let (start, earlier) = (timeline.now(), registers_of(&timeline.machine));
        Ok(Session {
            timeline,
            console,
            input,
            points: Vec::new(),
            next_id: 1,
            start,
            has_moved: false,
            end: None,
            earlier,
        })
    }

    /// Begins a new run, with the same breakpoints.
    pub fn reset(&mut self) -> Result<(), Stop> {
        let fresh = Session::new(
            self.machine().program,
            self.timeline.launch.clone(),
            self.console.clone(),
            self.input.clone(),
        )?;
        *self = Session { points: std::mem::take(&mut self.points), next_id: self.next_id, ..fresh };
        Ok(())
    }

    pub fn machine(&self) -> &Machine<'p> {
        &self.timeline.machine
    }

    pub fn calls(&self) -> &CallStack {
        self.timeline.calls()
    }

    /// Each routine in progress, innermost first, with the address that it has reached.
    pub fn frames(&self) -> impl Iterator<Item = (String, u32)> {
        let (program, calls) = (self.machine().program, self.calls().frames.iter().rev());
        let routines = calls.clone().map(|frame| frame.routine).chain([program.entry]);
        let addresses = [self.machine().pc].into_iter().chain(calls.map(|frame| frame.call));
        let name = |routine| {
            Some(program.name_of(routine))
                .filter(|name| !name.starts_with("0x"))
                .unwrap_or_else(|| "the program".to_owned())
        };
        routines
            .zip(addresses)
            .filter(|(_, address)| !program.is_startup(*address))
            .map(move |(routine, address)| (name(routine), address))
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// The usual report on a stop. A replay from the start cannot find the cause in a run that was changed by hand.
    pub fn explain(&self, stop: &Stop) -> Option<String> {
        let scene = Scene { stop, machine: self.machine(), is_exact: true, calls: Some(self.calls()) };
        let has_cause = matches!(stop, Stop::Fault(_) | Stop::Limit(_)) && !self.timeline.has_edits();
        explain::report_of(
            &scene,
            has_cause.then(|| explain::investigate(&scene, &self.timeline.launch)).flatten().as_ref(),
        )
    }

    pub fn add(&mut self, text: &str, trigger: Trigger, condition: Option<Expression>, is_temporary: bool) -> u32 {
        self.points.push(Point {
            id: self.next_id,
            text: text.to_owned(),
            trigger,
            condition,
            is_enabled: true,
            is_temporary,
        });
        self.next_id += 1;
        self.next_id - 1
    }

    /// The trigger for watching an expression. A bare variable is watched whole.
    pub fn trigger_on_write(&self, expression: &Expression) -> Result<Trigger, String> {
        let count = match expression {
            Expression::Variable(variable, None) => (variable.size / variable.contents.element_size()).max(1),
            _ => 1,
        };
        Ok(Trigger::Write(expression.location(self.machine())?, count))
    }

    /// Changes a value. After a fault, the run goes on from the instruction that faulted.
    pub fn set(&mut self, target: &Expression, value: &Expression) -> Result<(), String> {
        let (location, value) = (target.location(self.machine())?, value.evaluate(self.machine())?);
        let failed = |stop: Stop| crate::error::Error::from(stop).to_string().trim_start_matches("error: ").to_owned();
        if let Some((_, moment)) = self.end.take() {
            self.timeline.go_to(moment).map_err(failed)?;
        }
        location.write(&mut self.timeline.machine, value)?;
        self.timeline.note_edit().map_err(failed)
    }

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
    fn step(&mut self) -> Result<Option<Pause>, Stop> {
        let (machine, op) = (self.machine(), self.timeline.next_op().unwrap_or(Op::Nop));
        let about_to_write = |point: &Point| {
            let location = point.written_by(machine, op).filter(|_| point.is_enabled)?;
            Some((point.clone(), location, location.read(machine).ok()))
        };
        let (writer, watched): (u32, Vec<_>) = (machine.pc, self.points.iter().filter_map(about_to_write).collect());
        self.timeline.machine.services.stored = (0, 0);
        self.timeline.step()?;
        let machine = self.machine();
        // Only now is it known how much a service has stored.
        let was_written = |point: &Point| match point.trigger {
            Trigger::Write(Location::Memory(start, contents), count) if op == Op::Syscall => {
                let (address, size) = machine.services.stored;
                u64::from(address.max(start))
                    < (u64::from(address) + size as u64)
                        .min(u64::from(start) + u64::from(count * contents.element_size()))
            }
            _ => true,
        };
        let fired = watched.into_iter().find(|(point, ..)| was_written(point) && point.holds(machine));
        Ok(fired.map(|(point, location, old)| Pause::Watchpoint {
            id: point.id,
            writer,
            location,
            old,
            new: location.read(machine).ok(),
        }))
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
            if let Some(end) = skips_to {
                self.timeline.run_to(end)?;
            }
            match self.breakpoint_here() {
                Some(pause) => return Ok(pause),
                None if has_arrived(self) => return Ok(Pause::Arrived),
                None => {}
            }
        }
    }

    fn is_at_statement(&self) -> bool {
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
    fn back(&mut self, mut before: u64, mut count: u64) -> Result<Pause, Stop> {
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
        }
    }

    /// Moves the run. The error is a failure of the system, after which the session is of no more use.
    pub fn go(&mut self, motion: Motion) -> Result<Pause, Stop> {
        let (host, timeout) = (self.timeline.host.clone(), self.machine().program.settings.timeout_micros);
        let (was_at, ended) = (self.timeline.now(), self.end.clone());
        self.earlier = registers_of(self.machine());
        self.console.take_interruption();
        host.deadline.set(timeout.and_then(|micros| Instant::now().checked_add(Duration::from_micros(micros))));
        host.is_interruptible.set(true);
        let result = self.make(motion);
        host.is_interruptible.set(false);
        self.has_moved = true;
        self.timeline.machine.host.output.flush()?;
        let (now, is_at_syscall) = (self.timeline.now(), self.timeline.next_op() == Some(Op::Syscall));
        let pause = match result {
            Ok(pause) => pause,
            Err(stop @ (Stop::Interrupted | Stop::Limit(Limit::Time))) => {
                // A service that was cut short has been counted, but has not done its work, so it must run again.
                if is_at_syscall && now > was_at {
                    self.timeline.go_to(now - 1)?;
                }
                Pause::Stopped(stop)
            }
            Err(stop @ (Stop::Exit(_) | Stop::Fault(_) | Stop::Limit(_))) => {
                let was_counted = stop != Stop::Limit(Limit::Steps);
                self.end =
                    ended.filter(|_| now == was_at).or(Some((stop.clone(), now.saturating_sub(was_counted.into()))));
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

fn registers_of(machine: &Machine) -> [u32; Reg::COUNT] {
    std::array::from_fn(|number| machine.memory.get(Reg(number as u8)))
}
