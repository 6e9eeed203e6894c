//! A run that can be moved to any moment that it has reached. A moment is a count of instructions.

use std::cell::RefCell;
use std::rc::Rc;

use mipsc_core::checkpoint::Checkpoint;
use mipsc_core::host::JournalledHost;
use mipsc_core::interpret::{CallStack, Interpreter, Meter, Observer, Step, Transfer};
use mipsc_core::machine::{Launch, Machine};
use mipsc_core::mistakes::Survey;
use mipsc_core::program::Program;
use mipsc_core::sanitize;
use mipsc_core::stop::Stop;

use super::console::DebugHost;
use crate::models::Models;

/// How many instructions run between checkpoints. Running them again is most of the cost of a step back.
const INTERVAL: u64 = 1 << 21;
const MOST_CHECKPOINTS: usize = 64;
const FEWEST_CHECKPOINTS: usize = 4;
/// The memory that checkpoints may take, unless the fewest of them need more.
const MEMORY_BUDGET: usize = 512 << 20;

struct Saved<'p> {
    checkpoint: Checkpoint,
    calls: CallStack,
    /// The user changed the machine here, so running up to this moment does not give this state.
    is_edit: bool,
    /// The models at this moment, once the run has passed it with them.
    models: RefCell<Option<Models<'p>>>,
}

/// Whichever of the sanitizer and the models have to see an instruction.
struct Observers<'a>([Option<&'a mut dyn Observer>; 2]);

impl Observer for Observers<'_> {
    fn before(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        self.0.iter_mut().flatten().try_for_each(|observer| observer.before(machine, step))
    }

    fn fault(&mut self) {
        self.0.iter_mut().flatten().for_each(|observer| observer.fault());
    }

    fn after(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        self.0.iter_mut().flatten().try_for_each(|observer| observer.after(machine, step))
    }

    fn arrive(&mut self, machine: &mut Machine, from: u32, transfer: Transfer) -> Result<(), Stop> {
        self.0.iter_mut().flatten().try_for_each(|observer| observer.arrive(machine, from, transfer))
    }
}

pub(super) struct Timeline<'p> {
    pub machine: Machine<'p>,
    interpreter: Interpreter,
    pub host: Rc<DebugHost>,
    pub launch: Launch,
    /// In order of time. The first is the start.
    saved: Vec<Rc<Saved<'p>>>,
    /// The one that the machine last took or was restored from.
    base: Rc<Saved<'p>>,
    /// For each word of text, whether `run_to` pauses before it.
    marks: Vec<bool>,
    pub models: Option<Models<'p>>,
    /// It cannot go back, so it sees each instruction only the first time that the run reaches it.
    sanitizer: Option<Box<dyn Observer + 'p>>,
    /// The moment up to which the sanitizer has seen the run.
    pub sanitized: u64,
}

impl<'p> Timeline<'p> {
    pub fn new(program: &'p Program, launch: Launch, host: DebugHost) -> Result<Timeline<'p>, Stop> {
        let host = Rc::new(host);
        let mut machine = Machine::new(program, &launch, JournalledHost::standard(host.clone(), &program.settings))?;
        let checkpoint = machine.checkpoint(None)?;
        let base = Rc::new(Saved { checkpoint, calls: CallStack::default(), is_edit: false, models: None.into() });
        // The sanitizer borrows its survey for as long as the program lives, and few sessions are ever begun.
        let sanitizer = || sanitize::observer(Box::leak(Box::new(Survey::new(program))), &machine, &launch);
        Ok(Timeline {
            sanitizer: program.settings.sanitize.then(sanitizer),
            sanitized: 0,
            interpreter: Interpreter::tracing_calls(&machine),
            machine,
            host,
            launch,
            saved: vec![base.clone()],
            base,
            marks: Vec::new(),
            models: None,
        })
    }

    /// Whether the journal still holds the whole run.
    pub fn can_go_back(&self) -> bool {
        self.machine.host.journal.record().is_some()
    }

    /// Takes new models, which are right once the run has been moved with `go_to`.
    pub fn set_models(&mut self, models: Option<Models<'p>>) {
        self.saved.iter().for_each(|saved| _ = saved.models.take());
        self.saved[0].models.replace(models.clone());
        self.models = models;
    }

    pub fn now(&self) -> u64 {
        self.machine.interpreted
    }

    pub fn calls(&self) -> &CallStack {
        static NONE: CallStack = CallStack::EMPTY;
        self.interpreter.calls.as_ref().unwrap_or(&NONE)
    }

    pub fn next_op(&self) -> Option<mipsc_core::isa::Op> {
        self.interpreter.fetch(&self.machine)
    }

    pub fn mark(&mut self, marks: Vec<bool>) {
        self.interpreter.pause_at(marks.clone());
        self.marks = marks;
    }

    /// The position in `saved` of the last checkpoint at or before a moment.
    fn position(&self, moment: u64) -> usize {
        self.saved.partition_point(|saved| saved.checkpoint.steps <= moment) - 1
    }

    /// The moment of the last checkpoint before this one.
    pub fn checkpoint_before(&self, moment: u64) -> u64 {
        self.saved[self.position(moment.saturating_sub(1))].checkpoint.steps
    }

    fn restore(&mut self, saved: Rc<Saved<'p>>) -> Result<(), Stop> {
        let was_modified = self.machine.text_is_modified;
        self.machine.restore(&self.launch, &saved.checkpoint)?;
        if was_modified || self.machine.text_is_modified {
            self.interpreter = Interpreter::new(&self.machine);
            self.interpreter.decode_again(&mut self.machine);
            self.interpreter.pause_at(self.marks.clone());
        }
        self.interpreter.calls = Some(saved.calls.clone());
        self.models = saved.models.borrow().clone();
        self.base = saved;
        Ok(())
    }

    fn save(&mut self, is_edit: bool) -> Result<(), Stop> {
        let checkpoint = self.machine.checkpoint(Some(&self.base.checkpoint))?;
        self.base =
            Rc::new(Saved { checkpoint, calls: self.calls().clone(), is_edit, models: self.models.clone().into() });
        let now = self.now();
        self.saved.retain(|saved| saved.checkpoint.steps != now);
        self.saved.insert(self.saved.partition_point(|saved| saved.checkpoint.steps < now), self.base.clone());
        self.thin();
        Ok(())
    }

    /// Drops the checkpoints that are least missed. Those that stay are further apart the further they are from now.
    fn thin(&mut self) {
        let most = (MEMORY_BUDGET / self.base.checkpoint.size().max(1)).clamp(FEWEST_CHECKPOINTS, MOST_CHECKPOINTS);
        while self.saved.len() > most {
            let moment = |position: usize| self.saved[position].checkpoint.steps;
            let loss = |position: usize| {
                (moment(position + 1) - moment(position - 1)) as f64
                    / (moment(position).abs_diff(self.now()) + 1) as f64
            };
            let spare = (1..self.saved.len() - 1).filter(|&position| !self.saved[position].is_edit);
            let Some(position) = spare.min_by(|&first, &second| loss(first).total_cmp(&loss(second))) else { return };
            self.saved.remove(position);
        }
    }

    /// The next moment at which a checkpoint is due, or has been taken.
    fn next_stage(&self) -> u64 {
        let position = self.position(self.now());
        let due = (self.saved[position].checkpoint.steps + INTERVAL).max(self.now() + 1);
        self.saved.get(position + 1).map_or(due, |next| next.checkpoint.steps.min(due))
    }

    fn reach_stage(&mut self) -> Result<(), Stop> {
        let saved = self.saved[self.position(self.now())].clone();
        if saved.checkpoint.steps != self.now() {
            return self.save(false);
        }
        if saved.models.borrow().is_none() {
            saved.models.replace(self.models.clone());
        }
        if saved.is_edit { self.restore(saved) } else { Ok(()) }
    }

    /// A service that was cut short has been counted, but has not done its work, so it must run again.
    fn undo_cut_short(&mut self, result: Result<(), Stop>) -> Result<(), Stop> {
        if result.is_err() && self.interpreter.take_cut_short() {
            match self.can_go_back() {
                true => self.go_to(self.now() - 1)?,
                false => Interpreter::uncount(&mut self.machine),
            }
        }
        result
    }

    fn is_unsanitized(&self) -> bool {
        self.sanitizer.is_some() && self.now() == self.sanitized
    }

    pub fn step(&mut self) -> Result<(), Stop> {
        let stage = self.next_stage();
        let is_new = self.is_unsanitized();
        let sanitizer = self.sanitizer.as_deref_mut().filter(|_| is_new).map(|it| it as &mut dyn Observer);
        let result = match [sanitizer, self.models.as_mut().map(|it| it as _)] {
            [None, None] => self.interpreter.step(&mut self.machine),
            observers => self.interpreter.step_observed(&mut self.machine, &mut Observers(observers)),
        };
        self.undo_cut_short(result)?;
        self.sanitized = self.sanitized.max(self.now());
        if self.now() == stage { self.reach_stage() } else { Ok(()) }
    }

    /// Runs until the moment `end`, or until a marked word is next.
    pub fn run_to(&mut self, end: u64) -> Result<(), Stop> {
        while self.now() < end && !self.is_unsanitized() {
            let stage = self.next_stage();
            let goal = stage.min(end).min(if self.sanitizer.is_some() { self.sanitized } else { u64::MAX });
            let meter = self.models.as_mut().map(|models| models as &mut dyn Meter);
            let result = self.interpreter.run_to(&mut self.machine, goal, meter);
            self.undo_cut_short(result)?;
            if self.now() == stage {
                self.reach_stage()?;
            } else if self.now() < goal {
                return Ok(());
            }
        }
        while self.now() < end && !self.is_at_mark() {
            if self.now().is_multiple_of(1024) {
                self.machine.host.check_interruption()?;
            }
            if self.machine.host.wants_control() {
                return Err(Stop::Interrupted);
            }
            self.step()?;
        }
        Ok(())
    }

    fn is_at_mark(&self) -> bool {
        self.machine.program.index_of(self.machine.pc).is_some_and(|index| self.marks.get(index) == Some(&true))
    }

    /// Moves to a moment that the run has reached before. The machine may be in any state.
    pub fn go_to(&mut self, moment: u64) -> Result<(), Stop> {
        let was_interruptible = self.host.is_interruptible.replace(false);
        let will_do = |saved: &Rc<Saved>| self.models.is_none() || saved.models.borrow().is_some();
        let position = self.saved[..=self.position(moment)].iter().rposition(will_do).unwrap_or(0);
        self.restore(self.saved[position].clone())?;
        while self.now() < moment {
            self.run_to(moment)?;
            if self.now() < moment {
                self.step()?;
            }
        }
        self.host.is_interruptible.set(was_interruptible);
        Ok(())
    }

    /// The machine has just been changed by hand, so what was known of its future no longer holds.
    pub fn note_edit(&mut self) -> Result<(), Stop> {
        self.interpreter.decode_again(&mut self.machine);
        self.sanitizer = None;
        self.saved.truncate(self.position(self.now()) + 1);
        let forgotten = self.machine.host.forget_future()?;
        self.host.pieces_given.update(|given| given - forgotten);
        self.save(true)
    }

    pub fn has_edits(&self) -> bool {
        self.saved.iter().any(|saved| saved.is_edit)
    }
}
