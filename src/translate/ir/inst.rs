//! The instructions that define values and have effects.

use mipsc_core::isa::{Comparison, FloatBinary, FloatTest, Reg, Rounding, Width};
use mipsc_native::contract::{Exit, ServiceEntry};

use super::Value;

/// A host address can include an index that is shifted left by up to this many bits, at no cost.
pub const LARGEST_SCALE: u8 = 3;
/// The size of the vectors that every host has.
pub const VECTOR_BYTES: u8 = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Type {
    I32,
    I64,
    F32,
    F64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    MulHigh {
        signed: bool,
    },
    /// The whole product of two words, as an `I64`.
    Product {
        signed: bool,
    },
    /// The divisor is never zero. In exact code the quotient always fits; in optimistic code the run may start
    /// again if it does not.
    Div {
        signed: bool,
    },
    /// Division of a number that is not negative by one that is positive.
    DivPositive,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateRight,
    /// Gives 1 if the comparison holds, and 0 otherwise.
    Compare(Comparison),
    /// Two words, low then high, as an `I64`.
    Pair,
    /// Its NaNs are the host's until they pass through [`Unary::Canonical`].
    Float(FloatBinary),
    FloatCompare(FloatTest),
    /// Steps the state of a random stream until its 31-bit draw is below the second operand.
    Advance,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Unary {
    LeadingZeros,
    SignExtend(Width),
    /// The halves of an `I64`.
    Low,
    High,
    Bitcast,
    Abs,
    Neg,
    Sqrt,
    /// From a word or from the other format.
    ToFloat,
    ToWord(Rounding),
    /// Turns any NaN into the dialect's.
    Canonical,
}

impl Binary {
    pub fn result_type(self, operand: Type) -> Type {
        match self {
            Binary::Compare(_) | Binary::FloatCompare(_) => Type::I32,
            Binary::Pair | Binary::Product { .. } => Type::I64,
            _ => operand,
        }
    }
}

/// What an [`Inst::Bulk`] does with its source.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Bulk {
    /// Stores this value again and again.
    Fill(Width),
    /// Loads from this address onwards.
    Copy,
}

/// What must be so for a guard to pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Check {
    NonZero(Value),
    NoOverflow {
        subtracts: bool,
        left: Value,
        right: Value,
        result: Value,
    },
    Aligned(Value, u8),
    /// None of these bits is set.
    Clear(Value, u32),
    /// The address's page has these permissions.
    Mapped(Value, u8),
    /// Counting up from the first bound, and wrapping, the value comes no later than the second.
    Within(Value, u32, u32),
}

/// Where a failed guard goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Failure {
    /// The program has faulted. The registers are lost, and a replay in the interpreter explains the fault.
    Trap,
    /// Returns to the runtime with the registers and memory exact.
    Leave(Exit, u32),
    /// A service has ended the run, and nobody will look at the registers or the memory.
    Stop,
    /// A guess has proved wrong. The run starts again in general code, repeating none of its effects.
    Restart,
}

/// What is known of an access's address.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Proven {
    /// The access cannot fault.
    pub is_mapped: bool,
    /// A constant part that can be added to the rest without wrapping. Later folding may change
    /// the constant part, and this says nothing of the new one.
    pub unwrapped_offset: Option<u32>,
    /// A word that loses no bits when it is shifted left by up to [`LARGEST_SCALE`].
    pub small_index: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Inst {
    Const(u64),
    /// A parameter of a block.
    Parameter,
    /// The number of the entry that the region was called with.
    Entry,
    /// Replaced by another value.
    Alias(Value),
    Binary(Binary, Value, Value),
    Unary(Unary, Value),
    Select(Value, Value, Value),
    Get(Reg),
    Set(Reg, Value),
    Load {
        width: Width,
        signed: bool,
        address: Value,
        proven: Proven,
    },
    Store {
        width: Width,
        address: Value,
        value: Value,
        proven: Proven,
    },
    /// Stores one or more whole vectors to mapped memory, the first of them at `to`. It is made after the
    /// passes that reason about memory, so they need not know of it.
    Bulk {
        kind: Bulk,
        rises: bool,
        to: Value,
        source: Value,
        bytes: Value,
    },
    Guard(Check, Failure),
    /// Gives nonzero on failure. `number` is `None` if it is not known.
    Service {
        entry: ServiceEntry,
        number: Option<u8>,
        operand: Value,
    },
    /// Runs other regions from `target` until control comes to `resumes_at`. Any other exit of theirs
    /// is this region's too. It may read and change every register and all of memory.
    FarCall {
        target: Value,
        resumes_at: u32,
    },
    /// A routine returns with this value in `$sp`, so what lies below it should be of no more use. It is only a hint.
    Release(Value),
    /// Counts a run of the block that starts at this word of text.
    Count(u32),
}

impl Inst {
    pub fn for_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Inst::Const(_) | Inst::Parameter | Inst::Entry | Inst::Get(_) | Inst::Count(_) => {}
            Inst::Alias(only)
            | Inst::Unary(_, only)
            | Inst::Set(_, only)
            | Inst::Release(only)
            | Inst::Load { address: only, .. }
            | Inst::Service { operand: only, .. }
            | Inst::FarCall { target: only, .. }
            | Inst::Guard(
                Check::NonZero(only)
                | Check::Aligned(only, _)
                | Check::Clear(only, _)
                | Check::Mapped(only, _)
                | Check::Within(only, ..),
                _,
            ) => visit(only),
            Inst::Binary(_, first, second) | Inst::Store { address: first, value: second, .. } => {
                [first, second].into_iter().for_each(visit)
            }
            Inst::Select(first, second, third)
            | Inst::Bulk { to: first, source: second, bytes: third, .. }
            | Inst::Guard(Check::NoOverflow { left: first, right: second, result: third, .. }, _) => {
                [first, second, third].into_iter().for_each(visit);
            }
        }
    }

    pub fn operands(mut self) -> impl Iterator<Item = Value> {
        let (mut operands, mut count) = ([Value(0); 3], 0);
        self.for_operands(|operand| (operands[count], count) = (*operand, count + 1));
        operands.into_iter().take(count)
    }

    /// Whether any part of memory may be looked at here.
    pub fn shows_memory(self) -> bool {
        /// The services that deal in registers alone: they read or print numbers, grow the heap, exit or draw.
        const WITHOUT_MEMORY: [u8; 20] = [1, 2, 3, 5, 6, 7, 9, 10, 11, 12, 17, 30, 34, 35, 36, 40, 41, 42, 43, 44];
        match self {
            Inst::Service { number, .. } => number.is_none_or(|number| !WITHOUT_MEMORY.contains(&number)),
            _ => matches!(self, Inst::FarCall { .. } | Inst::Guard(_, Failure::Leave(..))),
        }
    }

    /// Whether it gives a value for other instructions to use.
    pub fn has_result(self) -> bool {
        !matches!(
            self,
            Inst::Set(..)
                | Inst::Store { .. }
                | Inst::Bulk { .. }
                | Inst::Guard(..)
                | Inst::FarCall { .. }
                | Inst::Count(_)
                | Inst::Release(_)
        )
    }

    /// Whether its value depends on its operands alone, and it does nothing else.
    pub fn is_pure(self) -> bool {
        matches!(self, Inst::Binary(..) | Inst::Unary(..) | Inst::Select(..))
    }
}
