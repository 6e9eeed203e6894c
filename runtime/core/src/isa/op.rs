//! Decoded instructions. Some 200 rows of the table decode to the few kinds of [`Op`], so each engine
//! has only those to implement.

use super::{Reg, RegSet};
use crate::order::ByteOrder;

/// A register or a constant.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Source {
    Reg(Reg),
    Imm(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Alu {
    Add,
    AddTrapping,
    Sub,
    SubTrapping,
    And,
    Or,
    Xor,
    Nor,
    Less,
    LessUnsigned,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateRight,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unary {
    LeadingZeros,
    LeadingOnes,
    ExtendByte,
    ExtendHalf,
    SwapBytesInHalves,
}

/// What a product does to HI and LO.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Accumulate {
    Replace,
    Add,
    Subtract,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Ge,
    Le,
    Gt,
    Below,
    NotBelow,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Condition {
    pub comparison: Comparison,
    pub left: Reg,
    pub right: Source,
}

impl Condition {
    pub const ALWAYS: Condition = Condition { comparison: Comparison::Eq, left: Reg::ZERO, right: Source::Imm(0) };

    /// Whether the condition holds whatever the registers are, as in `b`.
    pub fn is_always(self) -> bool {
        let same = self.right == Source::Reg(self.left) || (self.left, self.right) == (Reg::ZERO, Source::Imm(0));
        same && matches!(self.comparison, Comparison::Eq | Comparison::Ge | Comparison::Le | Comparison::NotBelow)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Width {
    Byte = 1,
    Half = 2,
    Word = 4,
    Double = 8,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Address {
    pub base: Reg,
    pub offset: Source,
}

/// Which end of a register an unaligned access moves.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    /// The first address and the number of the bytes that are moved: those from `address` to one end of its word.
    pub fn bytes(self, order: ByteOrder, address: u32) -> (u32, u32) {
        if (self == Side::Left) == order.is_big() {
            (address, 4 - address % 4)
        } else {
            (address & !3, address % 4 + 1)
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Format {
    Single,
    Double,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatBinary {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatUnary {
    Move,
    Abs,
    Neg,
    Sqrt,
    Reciprocal,
    ReciprocalSqrt,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Rounding {
    /// `cvt.w`, which truncates. The dialect says what a number out of range becomes.
    Convert,
    Truncate,
    Nearest,
    Floor,
    Ceiling,
}

/// The low four bits of a floating-point comparison, which say for what outcomes it is true.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct FloatTest(pub u8);

impl FloatTest {
    pub fn unordered(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn equal(self) -> bool {
        self.0 & 2 != 0
    }

    pub fn less(self) -> bool {
        self.0 & 4 != 0
    }

    /// Whether a NaN may raise an exception.
    pub fn signals(self) -> bool {
        self.0 & 8 != 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Invalid {
    Undefined(u32),
    OddDouble,
    /// It works on the translation lookaside buffer, which this machine lacks.
    NoTlb,
}

/// A control register that takes more than a move to read or write.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Control {
    /// Register 9 of coprocessor 0, which counts the time.
    Count,
    /// Register 11 of coprocessor 0. Count interrupts when it reaches this.
    Compare,
    /// Control register 25 of coprocessor 1, which holds the eight condition flags.
    Flags,
    /// One that only keeps what is written. Those of coprocessor 1 are numbered from 32.
    Spare(u8),
}

/// An operation of coprocessor 1 that touches registers only.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatOp {
    Binary {
        op: FloatBinary,
        dest: Reg,
        left: Reg,
        right: Reg,
    },
    Unary {
        op: FloatUnary,
        dest: Reg,
        source: Reg,
    },
    /// `left * right`, rounded, then combined with `addend`.
    MultiplyAdd {
        op: FloatBinary,
        negate: bool,
        dest: Reg,
        addend: Reg,
        left: Reg,
        right: Reg,
    },
    MoveIf {
        dest: Reg,
        source: Reg,
        condition: Condition,
    },
    /// Converts a single to a double, or a double to a single.
    Resize {
        dest: Reg,
        source: Reg,
    },
    FromWord {
        dest: Reg,
        source: Reg,
    },
    ToWord {
        rounding: Rounding,
        dest: Reg,
        source: Reg,
    },
    Compare {
        test: FloatTest,
        flag: Reg,
        left: Reg,
        right: Reg,
    },
}

/// What an instruction does. A `link` of `$zero` means no link.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Op {
    Nop,
    Move {
        dest: Reg,
        source: Source,
    },
    MoveIf {
        dest: Reg,
        source: Reg,
        condition: Condition,
    },
    Alu {
        op: Alu,
        dest: Reg,
        left: Reg,
        right: Source,
    },
    Unary {
        op: Unary,
        dest: Reg,
        source: Reg,
    },
    Extract {
        dest: Reg,
        source: Reg,
        position: u8,
        mask: u32,
    },
    /// `mask` covers the bits of `dest` that change.
    Insert {
        dest: Reg,
        source: Reg,
        position: u8,
        mask: u32,
    },
    /// Sets HI and LO, and copies LO to `dest`.
    Multiply {
        signed: bool,
        accumulate: Accumulate,
        dest: Reg,
        left: Reg,
        right: Reg,
    },
    Divide {
        signed: bool,
        left: Reg,
        right: Reg,
    },
    Load {
        width: Width,
        signed: bool,
        dest: Reg,
        address: Address,
    },
    Store {
        width: Width,
        source: Reg,
        address: Address,
    },
    StoreConditional {
        source: Reg,
        address: Address,
    },
    LoadPart {
        side: Side,
        dest: Reg,
        address: Address,
    },
    StorePart {
        side: Side,
        source: Reg,
        address: Address,
    },
    /// A `likely` branch runs its delay slot only when taken.
    Branch {
        condition: Condition,
        target: u32,
        link: Reg,
        likely: bool,
    },
    JumpRegister {
        target: Reg,
        link: Reg,
    },
    Float(Format, FloatOp),
    ReadFloatControl {
        dest: Reg,
    },
    WriteFloatControl {
        source: Reg,
    },
    ReadControl {
        dest: Reg,
        register: Control,
    },
    WriteControl {
        source: Reg,
        register: Control,
    },
    /// Sets those bits of the Status register that the dialect lets a program set.
    WriteStatus {
        source: Reg,
    },
    Syscall,
    Break,
    Trap(Condition),
    ReturnFromException,
    RestoreStatus,
    Invalid(Invalid),
}

/// The registers that an operation reads and writes. For a `syscall` they are in the service's row.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub reads: RegSet,
    pub writes: RegSet,
}

fn one(register: Reg) -> RegSet {
    RegSet::of(&[register])
}

fn span(register: Reg, is_double: bool) -> RegSet {
    if is_double { RegSet::of(&[register, register.next()]) } else { one(register) }
}

impl Source {
    fn reads(self) -> RegSet {
        match self {
            Source::Reg(register) => one(register),
            Source::Imm(_) => RegSet::EMPTY,
        }
    }
}

impl Condition {
    pub fn reads(self) -> RegSet {
        one(self.left) | self.right.reads()
    }
}

impl Control {
    /// The words of the register file that hold it.
    fn parts(self) -> RegSet {
        match self {
            Control::Count => one(Reg::system(9)) | one(Reg::CAUSE),
            Control::Compare => one(Reg::system(11)) | one(Reg::CAUSE),
            Control::Flags => (0..8).map(Reg::flag).collect(),
            Control::Spare(_) => RegSet::EMPTY,
        }
    }
}

impl Address {
    pub fn reads(self) -> RegSet {
        one(self.base) | self.offset.reads()
    }
}

impl FloatOp {
    fn usage(self, format: Format) -> (RegSet, RegSet) {
        let is_double = format == Format::Double;
        let whole = |register| span(register, is_double);
        match self {
            FloatOp::Binary { dest, left, right, .. } => (whole(left) | whole(right), whole(dest)),
            FloatOp::Unary { dest, source, .. } => (whole(source), whole(dest)),
            FloatOp::MultiplyAdd { dest, addend, left, right, .. } => {
                (whole(addend) | whole(left) | whole(right), whole(dest))
            }
            FloatOp::MoveIf { dest, source, condition } => {
                (whole(dest) | whole(source) | condition.reads(), whole(dest))
            }
            FloatOp::Resize { dest, source } => (span(source, !is_double), whole(dest)),
            FloatOp::FromWord { dest, source } => (one(source), whole(dest)),
            FloatOp::ToWord { dest, source, .. } => (whole(source), one(dest)),
            FloatOp::Compare { flag, left, right, .. } => (whole(left) | whole(right), one(flag)),
        }
    }
}

impl Op {
    pub fn usage(self) -> Usage {
        const NONE: RegSet = RegSet::EMPTY;
        const HI_LO: RegSet = RegSet::of(&[Reg::HI, Reg::LO]);
        let float_control = || (0..8).map(Reg::flag).chain([Reg::FLOAT_CONTROL]).collect();
        let (reads, writes) = match self {
            Op::Nop | Op::Syscall | Op::Break | Op::Invalid(_) => (NONE, NONE),
            Op::Move { dest, source } => (source.reads(), one(dest)),
            Op::MoveIf { dest, source, condition } => (one(dest) | one(source) | condition.reads(), one(dest)),
            Op::Alu { dest, left, right, .. } => (one(left) | right.reads(), one(dest)),
            Op::Unary { dest, source, .. } | Op::Extract { dest, source, .. } => (one(source), one(dest)),
            Op::Insert { dest, source, .. } => (one(dest) | one(source), one(dest)),
            Op::Multiply { accumulate, dest, left, right, .. } => {
                let sum = if accumulate == Accumulate::Replace { NONE } else { HI_LO };
                (one(left) | one(right) | sum, one(dest) | HI_LO)
            }
            Op::Divide { left, right, .. } => (one(left) | one(right), HI_LO),
            Op::Load { width, dest, address, .. } => (address.reads(), span(dest, width == Width::Double)),
            Op::Store { width, source, address } => (address.reads() | span(source, width == Width::Double), NONE),
            Op::StoreConditional { source: both, address } | Op::LoadPart { dest: both, address, .. } => {
                (address.reads() | one(both), one(both))
            }
            Op::StorePart { source, address, .. } => (address.reads() | one(source), NONE),
            Op::Branch { condition, link, .. } => (condition.reads(), one(link)),
            Op::JumpRegister { target, link } => (one(target), one(link)),
            Op::Float(format, op) => op.usage(format),
            Op::ReadFloatControl { dest } => (float_control(), one(dest)),
            Op::WriteFloatControl { source } => (one(source), float_control()),
            Op::ReadControl { dest, register } => (register.parts(), one(dest)),
            Op::WriteControl { source, register } => (one(source), register.parts()),
            Op::WriteStatus { source } => (one(source), one(Reg::STATUS)),
            Op::Trap(condition) => (condition.reads(), NONE),
            Op::ReturnFromException => (one(Reg::EPC) | one(Reg::STATUS), one(Reg::STATUS)),
            Op::RestoreStatus => (one(Reg::STATUS), one(Reg::STATUS)),
        };
        Usage { reads: reads - one(Reg::ZERO), writes: writes - one(Reg::ZERO) }
    }

    /// Whether it is so rare that native code leaves it to the interpreter.
    pub fn is_interpreted(self) -> bool {
        matches!(self, Op::Invalid(_) | Op::ReadControl { .. } | Op::WriteControl { .. })
    }

    pub fn is_call(self) -> bool {
        matches!(self, Op::Branch { link, .. } | Op::JumpRegister { link, .. } if link != Reg::ZERO)
    }

    /// Whether it is `jr $ra`.
    pub fn is_return(self) -> bool {
        matches!(self, Op::JumpRegister { target: Reg::RA, link: Reg::ZERO })
    }

    /// Whether the next instruction is this one's delay slot, when those are on.
    pub fn has_delay_slot(self) -> bool {
        matches!(self, Op::Branch { .. } | Op::JumpRegister { .. })
    }

    /// The memory that this operation reaches, if any.
    pub fn address(self) -> Option<Address> {
        match self {
            Op::Load { address, .. }
            | Op::Store { address, .. }
            | Op::StoreConditional { address, .. }
            | Op::LoadPart { address, .. }
            | Op::StorePart { address, .. } => Some(address),
            _ => None,
        }
    }
}
