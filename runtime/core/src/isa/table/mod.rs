//! The instruction table, which feeds the assembler, the decoder, the disassembler and the manual.

mod float;
mod integer;

use super::field::Word;
use super::{Comparison, Condition, Field, Instruction, Op, Reg, Source};

/// Every basic instruction.
pub fn all() -> impl Iterator<Item = &'static Instruction> {
    integer::ROWS.iter().chain(float::ROWS)
}

/// For each opcode and each value of the function field, the position of the first row that could have those.
static FIRST_ROWS: [[u8; 64]; 64] = {
    let mut first = [[u8::MAX; 64]; 64];
    let mut position = integer::ROWS.len() + float::ROWS.len();
    assert!(position < u8::MAX as usize);
    while position > 0 {
        position -= 1;
        let row = match position.checked_sub(integer::ROWS.len()) {
            Some(position) => &float::ROWS[position],
            None => &integer::ROWS[position],
        };
        let mut function = 0;
        while function < 64 {
            if (function ^ row.bits) & row.mask & 63 == 0 {
                first[row.bits as usize >> 26][function as usize] = position as u8;
            }
            function += 1;
        }
    }
    first
};

/// The rows that a machine word may belong to, the likeliest first.
#[inline]
pub(super) fn candidates(bits: u32) -> impl Iterator<Item = &'static Instruction> {
    let first = usize::from(FIRST_ROWS[bits as usize >> 26][bits as usize % 64]);
    let floats = float::ROWS.get(first.saturating_sub(integer::ROWS.len())..);
    integer::ROWS.get(first..).unwrap_or_default().iter().chain(floats.unwrap_or_default())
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
