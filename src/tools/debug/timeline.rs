//! A run that can be moved to any moment that it has reached. A moment is a count of instructions.

use std::rc::Rc;

use mipsc_core::checkpoint::Checkpoint;
use mipsc_core::host::JournalledHost;
use mipsc_core::interpret::{CallStack, Interpreter};
use mipsc_core::machine::{Launch, Machine};
use mipsc_core::program::Program;
use mipsc_core::stop::Stop;

use super::console::DebugHost;

/// How many instructions run between checkpoints. Running them again is most of the cost of a step back.
const INTERVAL: u64 = 1 << 21;
const MOST_CHECKPOINTS: usize = 64;
const FEWEST_CHECKPOINTS: usize = 4;
/// The memory that checkpoints may take, unless the fewest of them need more.
const MEMORY_BUDGET: usize = 512 << 20;

struct Saved {
    checkpoint: Checkpoint,
    calls: CallStack,
    /// The user changed the machine here, so running up to this moment does not give this state.
    is_edit: bool,
}

pub(super) struct Timeline<'p> {
    pub machine: Machine<'p>,
    interpreter: Interpreter,
    pub host: Rc<DebugHost>,
    pub launch: Launch,
    /// In order of time. The first is the start.
    saved: Vec<Rc<Saved>>,
    /// The one that the machine last took or was restored from.
    base: Rc<Saved>,
    /// For each word of text, whether `run_to` pauses before it.
    marks: Vec<bool>,
}

impl<'p> Timeline<'p> {
    pub fn new(program: &'p Program, launch: Launch, host: DebugHost) -> Result<Timeline<'p>, Stop> {
        let host = Rc::new(host);
        let mut machine = Machine::new(program, &launch, JournalledHost::standard(host.clone(), &program.settings))?;
        let base =
            Rc::new(Saved { checkpoint: machine.checkpoint(None)?, calls: CallStack::default(), is_edit: false });
        let interpreter = Interpreter::tracing_calls(&machine);
        Ok(Timeline { machine, interpreter, host, launch, saved: vec![base.clone()], base, marks: Vec::new() })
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

    fn restore(&mut self, saved: Rc<Saved>) -> Result<(), Stop> {
        let was_modified = self.machine.text_is_modified;
        self.machine.restore(&self.launch, &saved.checkpoint)?;
        if was_modified || self.machine.text_is_modified {
            self.interpreter = Interpreter::new(&self.machine);
            self.interpreter.decode_again(&mut self.machine);
            self.interpreter.pause_at(self.marks.clone());
        }
        self.interpreter.calls = Some(saved.calls.clone());
        self.base = saved;
        Ok(())
    }

    fn save(&mut self, is_edit: bool) -> Result<(), Stop> {
        let checkpoint = self.machine.checkpoint(Some(&self.base.checkpoint))?;
        self.base = Rc::new(Saved { checkpoint, calls: self.calls().clone(), is_edit });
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
        match self.saved[self.position(self.now())].clone() {
            saved if saved.checkpoint.steps != self.now() => self.save(false),
            saved if saved.is_edit => self.restore(saved),
            _ => Ok(()),
        }
    }

    pub fn step(&mut self) -> Result<(), Stop> {
        let stage = self.next_stage();
        self.interpreter.step(&mut self.machine)?;
        if self.now() == stage { self.reach_stage() } else { Ok(()) }
    }

    /// Runs until the moment `end`, or until a marked word is next.
    pub fn run_to(&mut self, end: u64) -> Result<(), Stop> {
        while self.now() < end {
            let stage = self.next_stage();
            self.interpreter.run_to(&mut self.machine, stage.min(end), None)?;
            if self.now() < stage {
                break;
            }
            self.reach_stage()?;
        }
        Ok(())
    }

    /// Moves to a moment that the run has reached before. The machine may be in any state.
    pub fn go_to(&mut self, moment: u64) -> Result<(), Stop> {
        let was_interruptible = self.host.is_interruptible.replace(false);
        self.restore(self.saved[self.position(moment)].clone())?;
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
        self.saved.truncate(self.position(self.now()) + 1);
        let forgotten = self.machine.host.forget_future()?;
        self.host.pieces_given.update(|given| given - forgotten);
        self.save(true)
    }

    pub fn has_edits(&self) -> bool {
        self.saved.iter().any(|saved| saved.is_edit)
    }
}
