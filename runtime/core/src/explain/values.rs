//! The instructions and the values that a report speaks of.

use crate::isa::{self, Op, Reg, RegSet};
use crate::machine::Machine;
use crate::services;

pub fn instruction_at(machine: &Machine, address: u32) -> Option<Op> {
    let assembled = || Some(machine.program.text[machine.program.index_of(address)?].bits);
    Some(isa::decode(machine.memory.word(address).ok().or_else(assembled)?, address))
}

/// The registers that a source line reads up to its instruction at `pc`, apart from those that the assembler brought in.
pub fn line_reads(machine: &Machine, pc: u32) -> RegSet {
    let program = machine.program;
    let Some(index) = program.index_of(pc) else { return RegSet::EMPTY };
    // A line of an executable is one of C, if it is known at all.
    let longest = if program.executable.is_some() { 1 } else { 8 };
    let same_line =
        program.text[..=index].iter().rev().take(longest).take_while(|word| word.place == program.text[index].place);
    let ops: Vec<Op> = same_line.filter_map(|word| instruction_at(machine, word.address)).collect();
    let mut reads = ops.iter().fold(RegSet::EMPTY, |later, op| (later - op.usage().writes) | op.usage().reads);
    if ops.first() == Some(&Op::Syscall) {
        reads.insert(Reg::V0);
        reads |= services::find(machine.memory.get(Reg::V0)).map(|service| service.reads).unwrap_or_default();
    }
    reads
}

/// A register and its value, with the label that the value is near if it looks like an address.
pub fn describe(machine: &Machine, register: Reg) -> String {
    let (program, value) = (machine.program, machine.memory.get(register));
    let label = program.symbol_before(value).filter(|symbol| value >= 1 << 16 && value - symbol.address < 1 << 16);
    let label = label.map(|_| format!(", {}", program.name_of(value))).unwrap_or_default();
    format!("{register} is {} ({value:#010x}{label})", value as i32)
}
