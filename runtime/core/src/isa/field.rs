//! Operands: where each kind sits in a machine word.

use super::{Address, Reg, Source};

/// An operand of a basic instruction. The number is the position of its lowest bit.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Field {
    Integer(u8),
    Single(u8),
    Double(u8),
    /// A coprocessor or hardware register, written as a number.
    Numbered,
    /// A condition flag, which is 0 when left out.
    Flag(u8),
    /// Five bits: a shift amount or bit position.
    Amount(u8),
    /// The width of `ext`'s field.
    ExtractSize,
    /// The width of `ins`'s field, which is encoded as its last bit.
    InsertSize,
    Signed,
    Unsigned,
    /// `offset(base)`
    Memory,
    /// `index(base)`
    Indexed,
    BranchTarget,
    JumpTarget,
    /// An optional number that the processor ignores: its position and width.
    Code(u8, u8),
}

impl Field {
    pub const fn mask(self) -> u32 {
        match self {
            Field::Integer(at) | Field::Single(at) | Field::Double(at) | Field::Amount(at) => 31 << at,
            Field::Numbered | Field::ExtractSize | Field::InsertSize => 31 << 11,
            Field::Flag(at) => 7 << at,
            Field::Signed | Field::Unsigned | Field::BranchTarget => 0xffff,
            Field::Memory => 31 << 21 | 0xffff,
            Field::Indexed => 0x3ff << 16,
            Field::JumpTarget => 0x3ff_ffff,
            Field::Code(at, width) => ((1 << width) - 1) << at,
        }
    }

    pub fn is_optional(self) -> bool {
        matches!(self, Field::Flag(_) | Field::Code(..))
    }

    /// How the manual and error messages write this operand.
    pub fn placeholder(self) -> &'static str {
        match self {
            Field::Integer(11) => "$rd",
            Field::Integer(16) => "$rt",
            Field::Integer(_) => "$rs",
            Field::Single(at) | Field::Double(at) => match at {
                6 => "$fd",
                11 => "$fs",
                16 => "$ft",
                _ => "$fr",
            },
            Field::Numbered => "$n",
            Field::Flag(_) => "[flag]",
            Field::Amount(_) => "0..31",
            Field::ExtractSize | Field::InsertSize => "size",
            Field::Signed | Field::Unsigned => "imm",
            Field::Memory => "offset($rs)",
            Field::Indexed => "$rt($rs)",
            Field::BranchTarget | Field::JumpTarget => "label",
            Field::Code(..) => "[code]",
        }
    }

    pub(super) fn is_odd_double(self, bits: u32) -> bool {
        matches!(self, Field::Double(at) if bits >> at & 1 != 0)
    }

    /// The operand as assembly, unless it is optional and zero.
    pub(super) fn show(self, word: Word) -> Option<String> {
        let value = (word.bits & self.mask()) >> self.mask().trailing_zeros();
        Some(match self {
            Field::Flag(_) | Field::Code(..) if value == 0 => return None,
            Field::Flag(_) | Field::Code(..) | Field::Amount(_) => value.to_string(),
            Field::Integer(_) => Reg(value as u8).to_string(),
            Field::Single(_) | Field::Double(_) => Reg::float(value).to_string(),
            Field::Numbered => format!("${value}"),
            Field::ExtractSize => (value + 1).to_string(),
            Field::InsertSize => (value as i32 + 1 - word.five(6) as i32).to_string(),
            Field::Signed => (value as i16).to_string(),
            Field::Unsigned => format!("{value:#x}"),
            Field::Memory => format!("{}({})", value as i16, word.rs()),
            Field::Indexed => format!("{}({})", word.rt(), word.rs()),
            Field::BranchTarget => format!("{:#010x}", word.branch_target()),
            Field::JumpTarget => format!("{:#010x}", word.jump_target()),
        })
    }
}

/// A machine word being decoded, with its fields under the manual's names.
#[derive(Clone, Copy)]
pub(super) struct Word {
    pub bits: u32,
    pub address: u32,
}

impl Word {
    pub fn five(self, at: u8) -> u32 {
        self.bits >> at & 31
    }

    pub fn rs(self) -> Reg {
        Reg(self.five(21) as u8)
    }

    pub fn rt(self) -> Reg {
        Reg(self.five(16) as u8)
    }

    pub fn rd(self) -> Reg {
        Reg(self.five(11) as u8)
    }

    pub fn ft(self) -> Reg {
        Reg::float(self.five(16))
    }

    pub fn fs(self) -> Reg {
        Reg::float(self.five(11))
    }

    pub fn fd(self) -> Reg {
        Reg::float(self.five(6))
    }

    pub fn signed(self) -> Source {
        Source::Imm(self.bits as i16 as u32)
    }

    pub fn unsigned(self) -> Source {
        Source::Imm(self.bits & 0xffff)
    }

    pub fn memory(self) -> Address {
        Address { base: self.rs(), offset: self.signed() }
    }

    pub fn indexed(self) -> Address {
        Address { base: self.rs(), offset: Source::Reg(self.rt()) }
    }

    pub fn branch_target(self) -> u32 {
        self.address.wrapping_add(4).wrapping_add((self.bits as i16 as u32) << 2)
    }

    pub fn jump_target(self) -> u32 {
        self.address & 0xf000_0000 | (self.bits & 0x3ff_ffff) << 2
    }
}
