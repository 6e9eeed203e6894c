//! The MIPS32 release 2 instruction set.
//!
//! One [`table`] gives each instruction's syntax, encoding, description and meaning. The meaning
//! is an [`Op`], one of a few shapes that both engines match exhaustively.

mod field;
mod op;
mod register;
pub mod table;

pub use field::Field;
pub use op::*;
pub use register::{Reg, RegSet};

use field::Word;

/// One row of the instruction table.
pub struct Instruction {
    pub name: &'static str,
    pub operands: &'static [Field],
    /// The encoding with every operand zero.
    pub bits: u32,
    pub description: &'static str,
    /// The bits that identify this instruction.
    mask: u32,
    meaning: fn(Word) -> Op,
}

/// The row that a machine word belongs to.
pub fn identify(bits: u32) -> Option<&'static Instruction> {
    table::candidates(bits).find(|row| bits & row.mask == row.bits)
}

/// What the machine word at `address` does.
pub fn decode(bits: u32, address: u32) -> Op {
    match identify(bits) {
        Some(row) if row.operands.iter().any(|field| field.is_odd_double(bits)) => Op::Invalid(Invalid::OddDouble),
        Some(row) => (row.meaning)(Word { bits, address }),
        None => Op::Invalid(Invalid::Undefined(bits)),
    }
}

/// The machine word at `address` as assembly.
pub fn disassemble(bits: u32, address: u32) -> String {
    let Some(row) = identify(bits) else {
        return format!(".word {bits:#010x}");
    };
    let word = Word { bits, address };
    let operands: Vec<String> = row.operands.iter().filter_map(|field| field.show(word)).collect();
    format!("{} {}", row.name, operands.join(", ")).trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_row_hides_another() {
        for row in table::all() {
            assert_eq!(row.bits & !row.mask, 0, "{} has fixed bits inside an operand", row.name);
            assert_eq!(identify(row.bits).unwrap().name, row.name);
        }
    }

    #[test]
    fn words_from_the_manual_disassemble() {
        assert_eq!(disassemble(0x8fbf_0014, 0), "lw $ra, 20($sp)");
        assert_eq!(disassemble(0x27bd_ffe8, 0), "addiu $sp, $sp, -24");
        assert_eq!(disassemble(0x1000_ffff, 0x40_0000), "beq $zero, $zero, 0x00400000");
        assert_eq!(disassemble(0x4622_0100, 0), "add.d $f4, $f0, $f2");
    }
}
