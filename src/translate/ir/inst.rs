//! The instructions that define values and have effects.

use mipsc_core::isa::{Comparison, FloatBinary, FloatTest, Reg, Rounding, Width};
use mipsc_core::services;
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
    /// The divisor is never zero, and the quotient always fits.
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
    /// Reverses the four bytes of a word.
    SwapBytes,
    SignExtend(Width),
    /// The halves of an `I64`.
    Low,
    High,
    Bitcast,
    /// The single in the low half of a double's register.
    Narrow,
    /// A double's register with a single in its low half, and anything in the other.
    Widen,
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
    /// The address's page has these permissions.
    Mapped(Value, u8),
    /// Counting up from the first bound, and wrapping, the value comes no later than the second.
    Within(Value, u32, u32),
    /// The host's stack has room for another call.
    HostRoom,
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
    /// The latest call has not returned as expected, so this function returns too, and passes on what that gave.
    PassOn,
    /// Optimistic code cannot go on. The run starts again in exact code, repeating none of its effects.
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
    /// One of the function's arguments, or after a call, one of its results.
    Received(u8),
    /// One of the arguments of the call that follows, or one of the function's results.
    Argument(u8, Value),
    /// In optimistic code, the base of every access to the stack. It stands for `$sp` at the function's start, and
    /// leads to the private copy of the stack.
    Frame,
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
        number: Option<u16>,
        operand: Value,
    },
    /// Makes one of [`Function::calls`](super::Function::calls), to the function at the guest address `target`.
    Call {
        site: u32,
        target: Value,
    },
    /// An inlined function of compiler output returns with this value in `$sp`, so what lies below that is dead.
    Release(Value),
    /// The registers that this one of the function's call sites writes are dead. There is no call.
    Forget(u32),
    /// Counts a run of the block that starts at this word of text.
    Count(u32),
}

impl Inst {
    pub fn for_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Inst::Const(_)
            | Inst::Parameter
            | Inst::Received(_)
            | Inst::Frame
            | Inst::Get(_)
            | Inst::Forget(_)
            | Inst::Count(_)
            | Inst::Guard(Check::HostRoom, _) => {}
            Inst::Alias(only)
            | Inst::Unary(_, only)
            | Inst::Set(_, only)
            | Inst::Release(only)
            | Inst::Load { address: only, .. }
            | Inst::Service { operand: only, .. }
            | Inst::Argument(_, only)
            | Inst::Call { target: only, .. }
            | Inst::Guard(
                Check::NonZero(only) | Check::Aligned(only, _) | Check::Mapped(only, _) | Check::Within(only, ..),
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
        match self {
            Inst::Service { number, .. } => {
                number.and_then(|number| services::find(number.into())).is_none_or(|service| service.reaches_memory())
            }
            _ => matches!(self, Inst::Call { .. } | Inst::Guard(_, Failure::Leave(..))),
        }
    }

    /// Whether it calls other translated code or the C library, either of which may need many registers in their homes.
    pub fn is_call(self) -> bool {
        matches!(
            self,
            Inst::Call { .. } | Inst::Service { entry: ServiceEntry::Library | ServiceEntry::ShortCut(_), .. }
        )
    }

    /// Whether it gives a value for other instructions to use.
    pub fn has_result(self) -> bool {
        !matches!(
            self,
            Inst::Set(..)
                | Inst::Store { .. }
                | Inst::Bulk { .. }
                | Inst::Guard(..)
                | Inst::Argument(..)
                | Inst::Call { .. }
                | Inst::Count(_)
                | Inst::Release(_)
                | Inst::Forget(_)
        )
    }

    /// Whether its value depends on its operands alone, and it does nothing else.
    pub fn is_pure(self) -> bool {
        matches!(self, Inst::Binary(..) | Inst::Unary(..) | Inst::Select(..))
    }
}
