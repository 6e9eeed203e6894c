//! What sort of value each register holds, and how an instruction changes that.

use std::ops::{Index, IndexMut};

use super::survey::constant;
use crate::dialect::Arguments;
use crate::isa::{Alu, FloatOp, FloatUnary, Format, Op, Reg, RegSet, Source, Width};
use crate::program::{Contents, Program};
use crate::services;

/// The integer and floating-point registers, and those that are numbered between them.
const TRACKED: usize = Reg::float(31).0 as usize + 1;
/// A number this large may be an address or the bits of a float, so it is not called an integer.
const SMALL: i32 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    Unknown,
    /// What this register held at the start, because nothing has set it.
    Unset(Reg),
    /// A small constant.
    Constant(i32),
    Integer,
    /// What this service read or made, unchanged.
    Input(u8),
    /// An address that was worked out from this variable's label.
    Address(u32),
    /// An address that was worked out from this one, which `sbrk` gave. Only a run has this kind.
    Block(u32),
    /// Several characters of this string, which were loaded as one number.
    Characters(u32),
    Single,
    Double,
    /// A return address that a call left.
    Link,
    /// The return address that the routine was given. Only the analysis before a run uses this kind and the next two.
    ReturnAddress,
    /// An address this far from where `$sp` pointed when the routine was called.
    Stack(i32),
    /// A word from the routine's stack that is no return address.
    Popped,
}

impl Kind {
    pub fn of_number(number: u32) -> Kind {
        if (-SMALL..SMALL).contains(&(number as i32)) { Kind::Constant(number as i32) } else { Kind::Unknown }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Kind::Constant(_) | Kind::Integer | Kind::Input(_))
    }

    /// The kind of a value that may be either.
    pub fn or(self, other: Kind) -> Kind {
        match () {
            () if self == other => self,
            () if self.is_integer() && other.is_integer() => Kind::Integer,
            () => Kind::Unknown,
        }
    }

    /// What a load gives from data that is still as it was declared. Words may be anything, even floats or addresses.
    pub fn of_declared(id: u32, contents: Contents, width: Width) -> Kind {
        match (contents, width) {
            (_, Width::Byte | Width::Half) => Kind::Integer,
            (Contents::Text { .. }, _) => Kind::Characters(id),
            (Contents::Singles, _) => Kind::Single,
            (Contents::Doubles, _) => Kind::Double,
            _ => Kind::Unknown,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Value {
    pub kind: Kind,
    /// The address of the instruction that made the value. Copying a value does not change this.
    pub made: u32,
}

impl Value {
    /// No instruction is at an odd address.
    pub const UNKNOWN: Value = Value { kind: Kind::Unknown, made: 1 };
}

/// A value for each register. All the untracked registers share one more, which stays unknown.
#[derive(Clone, PartialEq)]
pub struct Registers(pub [Value; TRACKED + 1]);

impl Index<Reg> for Registers {
    type Output = Value;
    fn index(&self, register: Reg) -> &Value {
        &self.0[register.index().min(TRACKED)]
    }
}

impl IndexMut<Reg> for Registers {
    fn index_mut(&mut self, register: Reg) -> &mut Value {
        &mut self.0[register.index().min(TRACKED)]
    }
}

/// The register that an instruction copies, if that is all that it does.
pub(super) fn copied(op: Op) -> Option<Reg> {
    const ADD: [Alu; 3] = [Alu::Add, Alu::AddTrapping, Alu::Or];
    match op {
        Op::Move { source: Source::Reg(source), .. }
        | Op::Float(_, FloatOp::Unary { op: FloatUnary::Move, source, .. }) => Some(source),
        Op::Alu { op, left: Reg::ZERO, right: Source::Reg(source), .. }
        | Op::Alu { op, left: source, right: Source::Imm(0) | Source::Reg(Reg::ZERO), .. }
            if ADD.contains(&op) =>
        {
            Some(source)
        }
        _ => None,
    }
}

fn arithmetic(op: Alu, left: Kind, right: Kind) -> Kind {
    let (adds, subtracts) = (matches!(op, Alu::Add | Alu::AddTrapping), matches!(op, Alu::Sub | Alu::SubTrapping));
    let is_number = |kind: Kind| kind.is_integer() || matches!(kind, Kind::Unset(_));
    match (left, right) {
        _ if matches!(op, Alu::Less | Alu::LessUnsigned) => Kind::Integer,
        (Kind::Address(_), Kind::Address(_)) => {
            if subtracts {
                Kind::Integer
            } else {
                Kind::Unknown
            }
        }
        // Subtracting a value of unknown kind may be taking the distance between two addresses.
        (Kind::Address(id), other) if adds || subtracts && is_number(other) => Kind::Address(id),
        (_, Kind::Address(id)) if adds => Kind::Address(id),
        (Kind::Block(start), other) | (other, Kind::Block(start)) if adds && is_number(other) => Kind::Block(start),
        (Kind::Stack(offset), Kind::Constant(step)) if adds => Kind::Stack(offset.wrapping_add(step)),
        (Kind::Stack(offset), Kind::Constant(step)) if subtracts => Kind::Stack(offset.wrapping_sub(step)),
        // A long shift is how an address or a float is built by hand.
        (_, Kind::Constant(8..)) if op == Alu::ShiftLeft => Kind::Unknown,
        _ if is_number(left) && is_number(right) => Kind::Integer,
        _ => Kind::Unknown,
    }
}

impl Registers {
    /// The registers when nothing is known but that those in `unset` have not been set.
    pub fn new(unset: RegSet) -> Registers {
        let mut registers = Registers([Value::UNKNOWN; _]);
        unset.iter().for_each(|register| registers[register].kind = Kind::Unset(register));
        registers[Reg::ZERO].kind = Kind::Constant(0);
        registers
    }

    /// The registers that hold no value when a program starts.
    pub fn unset_at_start(program: &Program, has_arguments: bool) -> RegSet {
        let all: RegSet = (1..=Reg::LO.0).map(Reg).chain((0..32).map(Reg::float)).collect();
        let given: &[Reg] = match program.rules().arguments == Arguments::Mipsy || has_arguments {
            true => &[Reg::SP, Reg::GP, Reg::A0, Reg::A1, Reg::FP],
            false => &[Reg::SP, Reg::GP],
        };
        all - RegSet::of(given)
    }

    pub fn kind_of(&self, source: Source) -> Kind {
        match source {
            Source::Reg(register) => self[register].kind,
            Source::Imm(number) => Kind::of_number(number),
        }
    }

    pub fn set(&mut self, registers: RegSet, value: Value) {
        registers.iter().for_each(|register| self[register] = value);
        self.0[TRACKED] = Value::UNKNOWN;
    }

    /// The value that the instruction at `pc` gives, unless it is a load or a `syscall`. `named` is the variable whose
    /// label it names.
    pub fn result(&self, op: Op, pc: u32, named: Option<u32>) -> Value {
        let of_format = |format| if format == Format::Double { Kind::Double } else { Kind::Single };
        let kind = match op {
            _ if let Some(id) = named.filter(|_| op.address().is_none()) => Kind::Address(id),
            _ if let Some(number) = constant(op) => Kind::of_number(number),
            _ if let Some(source) = copied(op) => {
                return if source == Reg::ZERO { Value { made: pc, ..self[source] } } else { self[source] };
            }
            Op::Alu { op, left, right, .. } => arithmetic(op, self[left].kind, self.kind_of(right)),
            Op::Multiply { left, right, .. } | Op::Divide { left, right, .. } => {
                arithmetic(Alu::Xor, self[left].kind, self[right].kind)
            }
            Op::Unary { .. } | Op::Extract { .. } | Op::Float(_, FloatOp::ToWord { .. }) => Kind::Integer,
            Op::Float(_, FloatOp::Compare { .. } | FloatOp::MoveIf { .. }) => Kind::Unknown,
            Op::Float(format, _) => of_format(format),
            Op::Branch { .. } | Op::JumpRegister { .. } => Kind::Link,
            _ => Kind::Unknown,
        };
        Value { kind, made: pc }
    }

    /// The value that a service gives.
    pub fn result_of_service(number: u32, pc: u32) -> Value {
        let kind = match number {
            5 | 12 => Kind::Input(number as u8),
            6 | 43 => Kind::Single,
            7 | 44 => Kind::Double,
            13..=15 | services::RANDOM_BELOW | 50 | 51 => Kind::Integer,
            _ => Kind::Unknown,
        };
        Value { kind, made: pc }
    }

    /// The variable that a load or a store means to reach: the one that it names, or that its base register is from.
    pub fn target(&self, op: Op, named: Option<u32>) -> Option<u32> {
        let from_base = || match self[op.address()?.base].kind {
            Kind::Address(id) => Some(id),
            _ => None,
        };
        named.or_else(from_base)
    }
}
