//! One program under the debugger: its run, its breakpoints and watchpoints, and what can be asked of it.

use std::rc::Rc;

use mipsc_assemble::Assembly;
use mipsc_core::explain;
use mipsc_core::interpret::CallStack;
use mipsc_core::isa::Reg;
use mipsc_core::machine::{Launch, Machine};
use mipsc_core::outcome::Scene;
use mipsc_core::stop::{Fault, Stop};
use mipsc_core::warning::Warning;

use super::changes::History;
use super::console::{Console, DebugHost};
use super::expression::{Expression, Location};
use super::point::{Point, Trigger, Watched};
use super::timeline::Timeline;
use crate::effects::Effects;
use crate::lint;
use crate::models::Models;

pub(super) const TOO_LONG: &str = "the program has taken too much input to go back";

pub struct Session<'p> {
    pub assembly: &'p Assembly,
    pub(super) timeline: Timeline<'p>,
    pub(super) console: Rc<dyn Console>,
    input: Option<Vec<u8>>,
    pub points: Vec<Point>,
    next_id: u32,
    /// The moment at which the user's first instruction is next, and `$sp` then.
    pub(super) start: u64,
    pub(super) first_stack_pointer: u32,
    /// Whether the run has been moved since it began. Until then, a breakpoint on its first line has yet to be reached.
    pub(super) has_moved: bool,
    /// Why the run cannot go on, and the moment before the instruction that ended it.
    pub(super) end: Option<(Stop, u64)>,
    /// Those of the instruction that was last run by itself.
    pub(super) effects: Effects,
    pub(super) history: History,
    /// How many of the host's warnings the front end has been given, and how much of the run they cover.
    warnings_given: usize,
    watched_until: u64,
}

fn failure(stop: Stop) -> String {
    explain::failure(&stop).unwrap_or_default().trim_start_matches("error: ").trim_end().to_owned()
}

impl<'p> Session<'p> {
    /// A run that is paused at the user's first instruction. With no `input`, the program reads from the console.
    pub fn new(
        assembly: &'p Assembly,
        launch: Launch,
        console: Rc<dyn Console>,
        input: Option<Vec<u8>>,
    ) -> Result<Session<'p>, Stop> {
        let program = &assembly.program;
        let mut timeline = Timeline::new(program, launch, DebugHost::new(console.clone(), input.as_deref()))?;
        timeline.machine.host.shown.warnings = lint::warnings(assembly);
        while program.is_startup(timeline.machine.pc) {
            timeline.step()?;
        }
        Ok(Session {
            assembly,
            start: timeline.now(),
            first_stack_pointer: timeline.machine.memory.get(Reg::SP),
            history: History::before_motion(&timeline.machine),
            timeline,
            console,
            input,
            points: Vec::new(),
            next_id: 1,
            has_moved: false,
            end: None,
            effects: Effects::default(),
            warnings_given: 0,
            watched_until: 0,
        })
    }

    /// Begins a new run, with the same breakpoints.
    pub fn reset(&mut self) -> Result<(), Stop> {
        let fresh =
            Session::new(self.assembly, self.timeline.launch.clone(), self.console.clone(), self.input.clone())?;
        let warnings_given = fresh.machine().host.shown.warnings.len();
        *self = Session { points: std::mem::take(&mut self.points), next_id: self.next_id, warnings_given, ..fresh };
        Ok(())
    }

    pub fn machine(&self) -> &Machine<'p> {
        &self.timeline.machine
    }

    pub fn calls(&self) -> &CallStack {
        self.timeline.calls()
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    pub fn parse(&self, text: &str) -> Result<Expression, String> {
        Expression::parse(self.assembly, text)
    }

    fn scene<'a>(&'a self, stop: &'a Stop) -> Scene<'a> {
        Scene { stop, machine: self.machine(), is_exact: true, calls: Some(self.calls()) }
    }

    /// The usual report on a stop. A replay from the start cannot find the cause in a run that was changed by hand.
    pub fn explain(&self, stop: &Stop) -> Option<String> {
        let scene = self.scene(stop);
        let has_cause = matches!(stop, Stop::Fault(_) | Stop::Limit(_)) && !self.timeline.has_edits();
        let blame = has_cause.then(|| explain::investigate(&scene, &self.timeline.launch)).flatten();
        explain::report_of(&scene, blame.as_ref())
    }

    /// The warnings that `run` would have given by now, and that have not been given yet.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        let reached = self.timeline.now().min(explain::LAST_WATCHED);
        // The sanitizer tells its own warnings as it goes.
        let is_sanitized = self.assembly.program.settings.sanitize;
        if reached > self.watched_until.max(self.start) && !self.timeline.has_edits() && !is_sanitized {
            self.watched_until = reached;
            let earlier = self.machine().host.shown.warnings.clone();
            let all = explain::warnings_of(&self.scene(&Stop::Interrupted), &self.timeline.launch, earlier);
            self.timeline.machine.host.shown.warnings = all;
        }
        let all = &self.timeline.machine.host.shown.warnings;
        let given = std::mem::replace(&mut self.warnings_given, all.len());
        all[given..].iter().filter(|_| !(is_sanitized && self.has_moved)).cloned().collect()
    }

    pub fn add(&mut self, text: &str, trigger: Trigger, condition: Option<Expression>, is_temporary: bool) -> u32 {
        let id = self.next_id;
        self.next_id += 1;
        self.points.push(Point { id, text: text.to_owned(), trigger, condition, is_enabled: true, is_temporary });
        id
    }

    /// What watching an expression means. A bare variable is watched whole.
    pub fn watched(&self, expression: &Expression) -> Result<Watched, String> {
        let count = match expression {
            Expression::Variable(variable, None) => (variable.size / variable.contents.element_size()).max(1),
            _ => 1,
        };
        Ok(Watched { location: expression.location(self.machine())?, count })
    }

    /// Changes a value. After a fault, the run goes on from the instruction that faulted.
    pub fn set(&mut self, target: &Expression, value: &Expression) -> Result<(), String> {
        let location = target.location(self.machine())?;
        let value = value.evaluate(self.machine())?;
        if let Some((_, moment)) = self.end {
            self.timeline.go_to(moment).map_err(failure)?;
            self.end = None;
            // A pseudo-instruction has already made its address from the old value, so it has to start again.
            if !self.is_at_statement() && location != Location::Register(Reg::AT) {
                self.back(moment, 1).map_err(failure)?;
            }
        }
        location.write(&mut self.timeline.machine, value)?;
        self.timeline.note_edit().map_err(failure)
    }

    pub fn models(&self) -> Option<&Models<'p>> {
        self.timeline.models.as_ref()
    }

    /// Has these models follow the run, as if they had from its start.
    pub fn set_models(&mut self, models: Option<Models<'p>>) -> Result<(), String> {
        if models.is_some() && !self.timeline.can_go_back() {
            return Err(TOO_LONG.to_owned());
        }
        self.timeline.set_models(models);
        match self.timeline.models {
            Some(_) => self.return_to_place(self.timeline.now()).map_err(failure),
            None => Ok(()),
        }
    }

    /// Goes to the moment at which the run was paused. If it had ended there, it ends again in the same way.
    pub(super) fn return_to_place(&mut self, now: u64) -> Result<(), Stop> {
        let Some((_, moment)) = self.end else { return self.timeline.go_to(now) };
        self.timeline.go_to(moment)?;
        // An end for want of an instruction takes a second step to meet. The sanitizer would not repeat its finding.
        if !matches!(self.end, Some((Stop::Fault(Fault::Sanitizer { .. }), _))) {
            _ = self.timeline.step().and_then(|()| self.timeline.step());
        }
        Ok(())
    }
}
