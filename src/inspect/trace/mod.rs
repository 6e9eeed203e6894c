//! Traces: each instruction that runs, with what it read and wrote.

mod comparison;
mod format;
mod log;

use mipsc_core::interpret::{Observer, Step, Transfer};
use mipsc_core::isa::{Op, Reg};
use mipsc_core::machine::Machine;
use mipsc_core::stop::Stop;

use crate::effects::Effects;
pub use comparison::{Comparison, Verdict};
pub use format::{Format, Printer};
pub use log::{Log, Target, Write};

/// One instruction that has run.
pub struct Record {
    /// It counts from 1.
    pub step: u64,
    pub pc: u32,
    pub bits: u32,
    pub op: Op,
    /// The registers that it read, with their values before it ran.
    pub operands: Vec<(Reg, u32)>,
    /// They are empty if it faulted or ended the run.
    pub effects: Effects,
}

/// Gives a record of each instruction to a function, with the machine as that instruction has left it.
pub struct Tracer<F> {
    consume: F,
    record: Record,
    /// Whether the record has been begun, and not yet consumed.
    is_open: bool,
    /// If only one routine is traced, with all that it calls: its address.
    routine: Option<u32>,
    /// While that routine is in progress, how many calls are in progress within it.
    depth: Option<usize>,
}

impl<F: FnMut(&mut Machine, &Record) -> Result<(), Stop>> Tracer<F> {
    pub fn new(routine: Option<u32>, consume: F) -> Tracer<F> {
        let record = Record { step: 0, pc: 0, bits: 0, op: Op::Nop, operands: Vec::new(), effects: Effects::default() };
        Tracer { consume, record, is_open: false, routine, depth: None }
    }

    /// Gives out the instruction that has ended the run, if one has.
    pub fn finish(mut self, machine: &mut Machine) -> Result<(), Stop> {
        self.fault();
        self.close(machine)
    }

    fn close(&mut self, machine: &mut Machine) -> Result<(), Stop> {
        self.record.effects.complete(machine);
        if std::mem::take(&mut self.is_open) { (self.consume)(machine, &self.record) } else { Ok(()) }
    }
}

impl<F: FnMut(&mut Machine, &Record) -> Result<(), Stop>> Observer for Tracer<F> {
    fn before(&mut self, machine: &mut Machine, step: &Step) -> Result<(), Stop> {
        self.depth = self.depth.or((self.routine == Some(step.pc)).then_some(0));
        self.is_open = self.routine.is_none() || self.depth.is_some();
        if self.is_open {
            let record = &mut self.record;
            let assembled = machine.program.index_of(step.pc).map(|index| machine.program.text[index].bits);
            let written = step.index.is_none().then(|| machine.memory.word(step.pc).ok()).flatten();
            record.step = machine.interpreted + 1;
            record.pc = step.pc;
            record.bits = written.or(assembled).unwrap_or_default();
            record.op = step.op;
            record.effects.foresee(machine, step.op);
            record.operands.clear();
            record
                .operands
                .extend(record.effects.reads.iter().map(|register| (register, machine.memory.get(register))));
        }
        Ok(())
    }

    fn fault(&mut self) {
        self.record.effects = Effects::default();
    }

    fn after(&mut self, machine: &mut Machine, _: &Step) -> Result<(), Stop> {
        self.close(machine)
    }

    fn arrive(&mut self, _: &mut Machine, _: u32, transfer: Transfer) -> Result<(), Stop> {
        self.depth = match transfer {
            Transfer::Call(_) => self.depth.map(|depth| depth + 1),
            Transfer::Return { skipped, .. } => self.depth.and_then(|depth| depth.checked_sub(1 + skipped)),
            // The call that this returns from may have been made before the trace began.
            Transfer::StrayReturn => self.depth.filter(|&depth| depth > 0),
            Transfer::Jump => self.depth,
        };
        Ok(())
    }
}
