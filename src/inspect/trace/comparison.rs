//! Checks a processor's log against a run, and explains the first difference.

use std::fmt::Write as _;

use mipsc_core::isa::{self, Op, Reg};
use mipsc_core::machine::Machine;
use mipsc_core::program::Program;

use super::Record;
use super::log::{Entry, Log, Target, Write, writes_of};

pub enum Verdict {
    /// The log has just this many writes, and they are the program's.
    Agrees(u64),
    Differs(String),
}

pub struct Comparison<'a> {
    log: Log<'a>,
    /// What messages call the log.
    name: &'a str,
    agreed: u64,
    /// For each general register, the step and the address of the instruction that last wrote it.
    writers: [Option<(u64, u32)>; 32],
    /// The last step that changed anything but the program counter.
    last_change: u64,
    /// The last branch or jump since the last write, which may be where the processor went astray.
    last_jump: Option<(u32, Vec<(Reg, u32)>)>,
}

fn excerpt(program: &Program, pc: u32) -> String {
    program.index_of(pc).map(|index| program.excerpt(program.text[index].place)).unwrap_or_default()
}

/// A bench may log a store of part of a word by its own address, with either that part or the whole word.
fn is_partial_form(machine: &Machine, record: &Record, expected: Write, logged: Write) -> bool {
    record.effects.stores().any(|store| {
        let part = machine.memory.number(store.address, store.size.min(4) as usize).ok();
        (logged.pc, logged.target) == (expected.pc, Target::Memory(store.address))
            && (logged.value == expected.value || part == Some(logged.value.into()))
    })
}

impl<'a> Comparison<'a> {
    pub fn new(log: Log<'a>, name: &'a str) -> Comparison<'a> {
        Comparison { log, name, agreed: 0, writers: [None; 32], last_change: 0, last_jump: None }
    }

    /// Takes the next instruction, and gives the verdict if that is now known.
    pub fn check(&mut self, machine: &Machine, record: &Record) -> Option<Verdict> {
        for expected in writes_of(machine, record) {
            let is_register = matches!(expected.target, Target::Register(_));
            let entry = if is_register { self.log.registers.pop_front() } else { self.log.stores.pop_front() };
            let logged = entry.as_ref().and_then(|entry| entry.write);
            if !logged.is_some_and(|logged| logged == expected || is_partial_form(machine, record, expected, logged)) {
                return Some(Verdict::Differs(self.explain(machine.program, record, expected, entry)));
            }
            self.agreed += 1;
            // A write in a delay slot says nothing of where the jump went.
            self.last_jump.take_if(|(pc, _)| !machine.program.delay_slots || record.pc != pc.wrapping_add(4));
        }
        let effects = &record.effects;
        for register in effects.writes.iter().filter(|register| register.is_integer()) {
            self.writers[register.index()] = Some((record.step, record.pc));
        }
        if record.op.has_delay_slot() {
            self.last_jump = Some((record.pc, record.operands.clone()));
        }
        if !effects.writes.is_empty() || effects.stores().next().is_some() || record.op == Op::Syscall {
            self.last_change = record.step;
        }
        // Programs for processors often end in a loop that does nothing. More steps than words without a change show one.
        (record.step - self.last_change > machine.program.text.len() as u64).then(|| self.finish(machine.program))
    }

    /// The verdict on a run that will write no more.
    pub fn finish(&self, program: &Program) -> Verdict {
        let Some(extra) = self.log.first() else { return Verdict::Agrees(self.agreed) };
        let mut text = format!("the program has no write {}, and the log goes on\n", self.agreed + 1);
        _ = writeln!(text, "  {}:{}: {}", self.name, extra.line, extra.text);
        text.extend(extra.write.map(|write| excerpt(program, write.pc)));
        Verdict::Differs(text)
    }

    fn explain(&self, program: &Program, record: &Record, expected: Write, entry: Option<Entry>) -> String {
        let mut text = format!("the log differs at write {}, in step {}\n", self.agreed + 1, record.step);
        let place =
            entry.as_ref().map_or_else(|| self.name.to_owned(), |entry| format!("{}:{}", self.name, entry.line));
        let width = place.chars().count().max("expected".len());
        _ = writeln!(text, "  {:width$}  {expected}", "expected");
        _ = writeln!(
            text,
            "  {place:width$}  {}",
            entry.as_ref().map_or("no more writes of this kind", |entry| entry.text)
        );
        text += &excerpt(program, record.pc);
        _ = writeln!(text, "       = {} ({:08x})", isa::disassemble(record.bits, record.pc), record.bits);
        for &(register, value) in &record.operands {
            let origin =
                self.writers.get(register.index()).copied().flatten().map(|(step, pc)| match record.step - step {
                    1 => format!(", written by the instruction before, at {}", program.locate(pc)),
                    distance => format!(", written {distance} instructions before, at {}", program.locate(pc)),
                });
            _ = writeln!(text, "       = {register} is {value:08x}{}", origin.unwrap_or_default());
        }
        match entry.map(|entry| entry.write) {
            Some(None) => text += "       = the log's x or z is a signal that nothing has set\n",
            Some(Some(logged)) if logged.pc != expected.pc => text += &self.explain_other_path(program, logged.pc),
            _ => {}
        }
        text
    }

    fn explain_other_path(&self, program: &Program, logged: u32) -> String {
        let mut text =
            format!("note: the log's write is by another instruction, at {logged:#010x}\n{}", excerpt(program, logged));
        if let Some((pc, operands)) = &self.last_jump {
            _ = write!(text, "note: this was the last branch or jump\n{}", excerpt(program, *pc));
            text.extend(operands.iter().map(|(register, value)| format!("       = {register} is {value:08x}\n")));
        }
        text
    }
}
