//! The cause of a fault, from where the faulting instruction's operands came from.
//!
//! Each tip here states only what the replay saw. Where that is not enough, there is a note on the line that made the
//! value, and no tip.

use super::values::{instruction_at, line_reads};
use crate::isa::{Alu, Op, Reg, RegSet, Source, Width};
use crate::machine::Machine;
use crate::mistakes::{Kind, pointer_of_service};
use crate::program::Contents;
use crate::sanitize::Provenance;
use crate::stop::{Access, Fault};
use crate::warning::{Blame, Note};

/// Addresses below this are taken for small numbers.
const NULL_REACH: u32 = 1 << 16;

struct Scene<'a> {
    machine: &'a Machine<'a>,
    provenance: &'a Provenance<'a>,
    op: Op,
}

fn blame(tip: Option<String>, note: Option<Note>) -> Option<Blame> {
    Some(Blame { check: None, tip, notes: note.into_iter().collect() })
}

impl Scene<'_> {
    /// A note on the line that last set a register, unless that is the faulting line.
    fn origin(&self, register: Reg) -> Option<Note> {
        let program = self.machine.program;
        let here = program.index_of(self.machine.pc).map(|index| program.text[index].place);
        let writer = *self.provenance.convention.writers.get(register.index())?;
        Note::at(program, writer, format!("{register} was set here")).filter(|note| Some(note.place) != here)
    }

    /// A note on the line that made a register's value, which may since have been copied.
    fn maker(&self, register: Reg) -> Option<Note> {
        let message = format!("the value in {register} was made here");
        Note::at(self.machine.program, self.provenance.registers[register].made, message)
            .or_else(|| self.origin(register))
    }

    fn making(&self, register: Reg) -> Option<Op> {
        instruction_at(self.machine, self.provenance.registers[register].made)
    }

    fn declaration(&self, id: u32) -> Option<Note> {
        let survey = self.provenance.survey;
        Some(Note { message: format!("{} is declared here", survey.name(id)), place: survey.variable(id).place })
    }

    /// The register that the user wrote as the base or the index of the access.
    fn pointer(&self) -> Option<Reg> {
        let Some(address) = self.op.address() else {
            return pointer_of_service(self.machine.memory.get(Reg::V0)).map(|(register, _)| register);
        };
        let stored = self.op.usage().reads - address.reads();
        let written = line_reads(self.machine, self.machine.pc);
        if written.contains(address.base) { Some(address.base) } else { (written - stored).iter().next() }
    }

    /// Whether a `.space` is reached a byte at a time elsewhere, or is being given a byte or a character here.
    fn is_space_for_bytes(&self, id: u32) -> bool {
        let survey = self.provenance.survey;
        let is_of_bytes =
            |op: Op| matches!(op, Op::Load { width: Width::Byte, .. } | Op::Store { width: Width::Byte, .. });
        let stores_byte = matches!(self.op, Op::Store { source, .. }
            if self.making(source).is_some_and(is_of_bytes) || self.provenance.registers[source].kind == Kind::Input(12));
        survey.variable(id).contents == Contents::Space
            && (stores_byte || survey.words.iter().any(|word| word.variable == Some(id) && is_of_bytes(word.op)))
    }

    fn unaligned(&self, access: Access, address: u32, alignment: u32) -> Option<Blame> {
        let (survey, memory, pointer) = (self.provenance.survey, &self.machine.memory, self.pointer());
        let target = self.provenance.last_target();
        if let Some(id) = target {
            let (variable, name) = (survey.variable(id), survey.name(id));
            if variable.contents == Contents::Halves && alignment > 2 {
                let form = if access == Access::Load { "`lh` or `lhu`" } else { "`sh`" };
                return blame(
                    Some(format!("{name} holds halfwords, which are reached with {form}")),
                    self.declaration(id),
                );
            }
            if matches!(variable.contents, Contents::Text { .. } | Contents::Bytes) || self.is_space_for_bytes(id) {
                let byte_form = if access == Access::Load { "`lb` or `lbu`" } else { "`sb`" };
                return blame(
                    Some(format!("{name} holds bytes, which are reached one at a time with {byte_form}")),
                    self.declaration(id),
                );
            }
            if variable.address % alignment != 0 {
                return blame(
                    Some(format!("{name} is not aligned: put `.align {}` before it", alignment.ilog2())),
                    self.declaration(id),
                );
            }
        }
        if target.is_none() && memory.bytes(address, 1).is_err() {
            return self.unmapped(address);
        }
        let Some(pointer) = pointer.filter(|pointer| memory.get(*pointer) % alignment != 0) else {
            return blame(Some(format!("an offset counts bytes, so here it must be a multiple of {alignment}")), None);
        };
        let scale = format!("an array index must be multiplied by the size of an element, here {alignment}");
        let tip = match self.making(pointer) {
            _ if pointer == Reg::SP => Some(format!("keep $sp a multiple of {alignment}")),
            _ if target.is_some() && self.provenance.registers[pointer].kind.is_integer() => Some(scale),
            Some(Op::Alu { op: Alu::Add | Alu::AddTrapping, right: Source::Reg(_), .. }) => Some(scale),
            Some(Op::Alu { op: Alu::Add | Alu::AddTrapping, left, right: Source::Imm(step), .. })
                if left != Reg::ZERO && step % alignment != 0 =>
            {
                Some(format!(
                    "addresses count bytes, so the next element is {alignment} further on, not {}",
                    (step as i32).unsigned_abs()
                ))
            }
            _ => None,
        };
        blame(tip, self.maker(pointer))
    }

    fn unmapped(&self, address: u32) -> Option<Blame> {
        let (survey, layout) = (self.provenance.survey, &self.machine.program.layout);
        if let Some(id) = self.provenance.last_target() {
            let (start, end, name) = (survey.variable(id).address, survey.ends[id as usize], survey.name(id));
            let tip = match address {
                _ if layout.text.contains(start) => {
                    format!("{name} is in the text segment: is `.data` missing before it?")
                }
                _ if address < start => {
                    format!("the address was made from {name}, but is {} bytes before its start", start - address)
                }
                _ => format!(
                    "the address was made from {name}, but is {} bytes past its end",
                    address.saturating_sub(end)
                ),
            };
            return blame(
                Some(tip),
                self.pointer().and_then(|pointer| self.maker(pointer)).or_else(|| self.declaration(id)),
            );
        }
        let Some(pointer) = self.pointer() else {
            return blame(
                (address < NULL_REACH)
                    .then(|| "a bare number here is an address; `li` loads the number itself".to_owned())
                    .filter(|_| matches!(self.op, Op::Load { .. }) && address != 0),
                None,
            );
        };
        let (value, held) = (self.provenance.registers[pointer], self.machine.memory.get(pointer));
        let load = self.provenance.loads[pointer.index()]
            .or(Some(value.made).filter(|_| matches!(self.making(pointer), Some(Op::Load { .. }))));
        let named = load.and_then(|load| survey.at(load)?.variable);
        let lw_for_la = |id| {
            format!("{pointer} holds what is stored at {}, not its address, which `la` would give", survey.name(id))
        };
        let tip = match (value.kind, named) {
            (Kind::Unset(_), _) => Some(format!("{pointer} was never set")),
            (_, Some(id)) if held != 0 || survey.variable(id).size > 4 => Some(lw_for_la(id)),
            _ if held == 0 && load.is_some() => {
                let note = Note::at(survey.program, load?, "the null pointer was loaded here");
                return blame(
                    Some(format!("{pointer} is a null pointer; test a link for 0 before following it")),
                    note,
                );
            }
            (kind, _) if kind.is_integer() && held < NULL_REACH => {
                Some(format!("{pointer} holds the number {held}, not an address"))
            }
            _ if layout.text.contains(address) => {
                Some("a program that means to reach its own code needs `--self-modifying`".to_owned())
            }
            _ => None,
        };
        blame(tip, self.maker(pointer))
    }
}

/// `machine` is at the faulting instruction, which `provenance` has seen begin.
pub fn blame_fault(fault: &Fault, machine: &Machine, provenance: &Provenance) -> Option<Blame> {
    let scene = Scene { machine, provenance, op: instruction_at(machine, machine.pc)? };
    let doubt = provenance.last_doubt().map(|warning| Blame::from_warning(machine.program, warning, machine.pc));
    let last_operand = || (line_reads(machine, machine.pc) - RegSet::of(&[Reg::AT])).iter().last();
    match *fault {
        // An access that leaves the program's memory left its variable long before, and that says less.
        Fault::Unmapped { address, .. } if provenance.last_target().is_some() => scene.unmapped(address),
        _ if doubt.is_some() => doubt,
        Fault::Unaligned { access, address, alignment } => scene.unaligned(access, address, alignment),
        Fault::Unmapped { address, .. } => scene.unmapped(address),
        Fault::UnknownService(_) => blame(None, scene.origin(Reg::V0)),
        Fault::HeapExhausted { .. } => blame(None, scene.maker(Reg::A0)),
        Fault::BadBound(_) => blame(None, scene.maker(Reg::A1)),
        Fault::BadJump { .. } | Fault::Break | Fault::DivisionByZero => blame(None, scene.maker(last_operand()?)),
        _ => None,
    }
}
