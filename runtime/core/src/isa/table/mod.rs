//! The instruction table, which feeds the assembler, the decoder, the disassembler and the manual.

mod float;
mod integer;

use super::field::Word;
use super::{Comparison, Condition, Field, Instruction, Op, Reg, Source};

/// Every basic instruction.
pub fn all() -> impl Iterator<Item = &'static Instruction> {
    integer::ROWS.iter().chain(float::ROWS)
}

const RS: Field = Field::Integer(21);
const RT: Field = Field::Integer(16);
const RD: Field = Field::Integer(11);

const fn row(
    name: &'static str,
    operands: &'static [Field],
    bits: u32,
    meaning: fn(Word) -> Op,
    description: &'static str,
) -> Instruction {
    let (mut mask, mut index) = (!0, 0);
    while index < operands.len() {
        mask &= !operands[index].mask();
        index += 1;
    }
    Instruction { name, operands, bits, description, mask, meaning }
}

fn copy(dest: Reg, source: Reg) -> Op {
    Op::Move { dest, source: Source::Reg(source) }
}

fn versus_zero(comparison: Comparison, left: Reg) -> Condition {
    Condition { comparison, left, right: Source::Imm(0) }
}

fn branch(word: Word, condition: Condition, link: Reg, likely: bool) -> Op {
    Op::Branch { condition, target: word.branch_target(), link, likely }
}
