//! `--sanitize`: an interpreter that watches for mistakes that the simulators let pass.
//!
//! Each finding names the line that suffered and the line that caused it, and is reported once.

mod convention;
mod shadow;
mod validity;

use std::collections::HashSet;

use crate::explain::excerpt;
use crate::interpret::{CallStack, Interpreter};
use crate::isa::{self, Op, Reg, RegSet, Usage};
use crate::machine::{Launch, Machine};
use crate::program::Word;
use crate::services;
use crate::stop::{Fault, Stop};
use convention::Convention;
pub use convention::SAVED;
use validity::Validity;

/// More than this are noise, and would let a program flood its grader.
const MOST_WARNINGS: usize = 100;

struct Finding {
    message: String,
    /// What another instruction did, and its address.
    cause: Option<(String, u32)>,
    /// Whether mipsy stops for it.
    is_uninitialised: bool,
}

/// The registers whose values the next instruction depends on. What a store stores is not among
/// them: saving and restoring a register is not a use of it.
fn uses(machine: &Machine, op: Op, usage: Usage) -> RegSet {
    match op {
        Op::Syscall => {
            let operands = match machine.memory.get(Reg::V0) {
                // An unset status is 0, the mode of a file is optional, and any stream is random.
                services::EXIT_WITH_STATUS => RegSet::EMPTY,
                13 => RegSet::of(&[Reg::A0, Reg::A1]),
                number => services::find(number).map(|service| service.reads).unwrap_or_default(),
            };
            operands | RegSet::of(&[Reg::V0])
        }
        Op::MoveIf { source, condition, .. } if machine.memory.holds(condition) => {
            condition.reads() | RegSet::of(&[source])
        }
        Op::MoveIf { condition, .. } => condition.reads(),
        Op::Insert { source, .. } => RegSet::of(&[source]),
        Op::ReadFloatControl { .. } => RegSet::EMPTY,
        _ => op.address().map_or(usage.reads, |address| address.reads()),
    }
}

/// The registers that the next instruction will set.
fn results(machine: &Machine, op: Op, usage: Usage) -> RegSet {
    match op {
        Op::Syscall => services::find(machine.memory.get(Reg::V0)).map(|service| service.writes).unwrap_or_default(),
        Op::MoveIf { condition, .. } if !machine.memory.holds(condition) => RegSet::EMPTY,
        _ => usage.writes,
    }
}

/// What is worked out once for each word of text.
#[derive(Clone, Copy)]
struct Known {
    usage: Usage,
    /// It uses all that it reads, and sets all that it writes, and that is all.
    is_simple: bool,
}

struct Sanitizer {
    known: Vec<Known>,
    validity: Validity,
    convention: Convention,
    findings: Vec<Finding>,
    reported: HashSet<(u32, Option<u32>)>,
    most_warnings: usize,
}

impl Sanitizer {
    fn step(&mut self, interpreter: &mut Interpreter, machine: &mut Machine) -> Result<(), Stop> {
        let index = machine.program.index_of(machine.pc).filter(|_| !machine.text_is_modified);
        if let Some((index, Known { usage, is_simple: true })) = index.map(|index| (index, self.known[index]))
            && (usage.reads & (self.validity.invalid | self.convention.clobbered)).is_empty()
        {
            let pc = machine.pc;
            if interpreter.step_simply(machine, index) {
                self.validity.invalid = self.validity.invalid - usage.writes;
                self.convention.note_writes(pc, usage.writes);
                return Ok(());
            }
        }
        let Some(op) = interpreter.fetch(machine) else { return interpreter.step(machine) };
        let usage = index.map_or_else(|| op.usage(), |index| self.known[index].usage);
        let (pc, uses, results) = (machine.pc, uses(machine, op, usage), results(machine, op, usage));
        self.validity.check(machine, op, uses, &mut self.findings);
        self.convention.check(machine, uses, &mut self.findings);
        if !self.findings.is_empty() {
            self.report(machine, pc)?;
        }
        let pending = self.validity.prepare(machine, op);
        let is_jump = op.has_delay_slot() || machine.delayed_jump.is_some();
        self.convention.before(machine, op, results);
        interpreter.step(machine)?;
        self.validity.update(machine, op, pc, results, pending);
        if is_jump && machine.delayed_jump.is_none() {
            self.convention.arrive(machine, &mut self.findings);
            self.report(machine, self.convention.last_jump())?;
        }
        Ok(())
    }

    fn report(&mut self, machine: &mut Machine, pc: u32) -> Result<(), Stop> {
        while let Some(Finding { message, cause, is_uninitialised }) = self.findings.pop() {
            let program = machine.program;
            if program.is_startup(pc) {
                continue;
            }
            if is_uninitialised && machine.rules.uninitialised_is_fatal {
                return Err(Fault::Sanitizer { message, cause }.into());
            }
            let line = |address: u32| program.index_of(address).map_or(address, |index| program.text[index].place);
            if self.reported.len() < self.most_warnings
                && self.reported.insert((line(pc), cause.as_ref().map(|cause| line(cause.1))))
            {
                let note = cause.map(|(what, address)| format!("note: {what}\n{}", excerpt(program, address)));
                let warning = format!("warning: {message}\n{}{}", excerpt(program, pc), note.unwrap_or_default());
                machine.host.tell(&warning)?;
            }
        }
        Ok(())
    }
}

/// How much of a run to check.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Everything,
    /// Only what mipsy stops for, and only for this many instructions.
    Fatal(u64),
}

/// Runs a new machine until it stops or the scope ends.
pub fn run(interpreter: &mut Interpreter, machine: &mut Machine, launch: &Launch, scope: Scope) -> Result<(), Stop> {
    interpreter.calls = Some(CallStack::default());
    let (validity, convention) = (Validity::new(machine, launch), Convention::default());
    let know = |word: &Word| {
        let op = isa::decode(word.bits, word.address);
        let is_simple = matches!(op, Op::Move { .. } | Op::Alu { .. } | Op::Branch { link: Reg::ZERO, .. });
        Known { usage: op.usage(), is_simple: is_simple && machine.program.layout.text.contains(word.address) }
    };
    let known = machine.program.text.iter().map(know).collect();
    let (most_steps, most_warnings) =
        if let Scope::Fatal(steps) = scope { (steps, 0) } else { (u64::MAX, MOST_WARNINGS) };
    let mut sanitizer =
        Sanitizer { known, validity, convention, findings: Vec::new(), reported: HashSet::new(), most_warnings };
    (0..most_steps).try_for_each(|step| {
        if step % 1024 == 0 {
            machine.host.check_interruption()?;
        }
        sanitizer.step(interpreter, machine)
    })
}
