//! Coprocessor 1. Singles are computed as doubles and then rounded, which for these operations
//! gives the same result as rounding once.

use crate::dialect::{Conversions, Rules};
use crate::isa::{FloatBinary, FloatOp, FloatUnary, Format, Reg, Rounding};
use crate::memory::Memory;
use crate::rounding::{self, Direction};
use crate::stop::Fault;

fn read(memory: &Memory, format: Format, register: Reg) -> f64 {
    match format {
        Format::Single => f32::from_bits(memory.get(register)).into(),
        Format::Double => f64::from_bits(memory.get_long(register)),
    }
}

fn write(memory: &mut Memory, rules: &Rules, format: Format, register: Reg, value: f64) {
    match format {
        Format::Single => memory.set(register, if value.is_nan() { rules.nan.0 } else { (value as f32).to_bits() }),
        Format::Double => memory.set_long(register, if value.is_nan() { rules.nan.1 } else { value.to_bits() }),
    }
}

/// Copies the bits, passing the word that holds the sign through `change`.
fn copy(memory: &mut Memory, format: Format, dest: Reg, source: Reg, change: fn(u32) -> u32) {
    if format == Format::Double {
        memory.set(dest, memory.get(source));
        return memory.set(dest.next(), change(memory.get(source.next())));
    }
    memory.set(dest, change(memory.get(source)));
}

#[inline(always)]
pub(super) fn binary(op: FloatBinary, left: f64, right: f64) -> f64 {
    match op {
        FloatBinary::Add => left + right,
        FloatBinary::Sub => left - right,
        FloatBinary::Mul => left * right,
        FloatBinary::Div => left / right,
    }
}

fn to_word(conversions: Conversions, rounding: Rounding, value: f64) -> i32 {
    let rounded = match rounding {
        Rounding::Convert if conversions == Conversions::Manual => value.round_ties_even(),
        Rounding::Convert | Rounding::Truncate => value.trunc(),
        Rounding::Nearest if conversions == Conversions::C => value.round(),
        Rounding::Nearest => value.round_ties_even(),
        Rounding::Floor => value.floor(),
        Rounding::Ceiling => value.ceil(),
    };
    let range = f64::from(i32::MIN)..=f64::from(i32::MAX);
    match conversions {
        Conversions::C | Conversions::Manual if range.contains(&rounded) => rounded as i32,
        Conversions::C => i32::MIN,
        Conversions::Java if rounding == Rounding::Convert || range.contains(&value) => rounded as i32,
        Conversions::Java | Conversions::Manual => i32::MAX,
    }
}

/// Does an operation in a rounding mode other than the usual one. Gives `None` for one that does not round.
#[cold]
fn execute_directed(
    memory: &mut Memory,
    rules: &Rules,
    format: Format,
    op: FloatOp,
    direction: Direction,
) -> Option<()> {
    let get = |register| read(memory, format, register);
    // Rounding twice in one direction is the same as rounding once.
    let narrowed =
        |value: f64| if format == Format::Single { rounding::narrow(value, direction).into() } else { value };
    let binary = |op, left, right| narrowed(rounding::binary(op, left, right, direction));
    let root = |value| narrowed(rounding::square_root(value, direction));
    let (dest, value) = match op {
        FloatOp::Binary { op, dest, left, right } => (dest, binary(op, get(left), get(right))),
        FloatOp::Unary { op: FloatUnary::Sqrt, dest, source } => (dest, root(get(source))),
        FloatOp::Unary { op: FloatUnary::Reciprocal, dest, source } => {
            (dest, binary(FloatBinary::Div, 1.0, get(source)))
        }
        FloatOp::Unary { op: FloatUnary::ReciprocalSqrt, dest, source } => {
            (dest, binary(FloatBinary::Div, 1.0, root(get(source))))
        }
        FloatOp::MultiplyAdd { op, negate, dest, addend, left, right } => {
            let sum = binary(op, binary(FloatBinary::Mul, get(left), get(right)), get(addend));
            (dest, if negate { -sum } else { sum })
        }
        FloatOp::Resize { dest, source } if format == Format::Single => {
            (dest, narrowed(read(memory, Format::Double, source)))
        }
        FloatOp::FromWord { dest, source } => (dest, narrowed(f64::from(memory.get(source) as i32))),
        FloatOp::ToWord { rounding: Rounding::Convert, dest, source } => {
            memory.set(dest, to_word(Conversions::Manual, Rounding::Truncate, direction.whole(get(source))) as u32);
            return Some(());
        }
        _ => return None,
    };
    write(memory, rules, format, dest, value);
    Some(())
}

pub(super) fn execute(memory: &mut Memory, rules: &Rules, format: Format, op: FloatOp) -> Result<(), Fault> {
    let direction = Direction::of(memory).filter(|_| rules.has_rounding_modes());
    if direction.and_then(|direction| execute_directed(memory, rules, format, op, direction)).is_some() {
        return Ok(());
    }
    let get = |register| read(memory, format, register);
    let rounded = |value: f64| if format == Format::Single { f64::from(value as f32) } else { value };
    match op {
        FloatOp::Binary { op, dest, left, right } => {
            write(memory, rules, format, dest, binary(op, get(left), get(right)))
        }
        FloatOp::Unary { op, dest, source } => match op {
            FloatUnary::Move => copy(memory, format, dest, source, |high| high),
            FloatUnary::Abs => copy(memory, format, dest, source, |high| high & !(1 << 31)),
            FloatUnary::Neg => copy(memory, format, dest, source, |high| high ^ 1 << 31),
            FloatUnary::Sqrt => write(memory, rules, format, dest, get(source).sqrt()),
            FloatUnary::Reciprocal => write(memory, rules, format, dest, 1.0 / get(source)),
            FloatUnary::ReciprocalSqrt => write(memory, rules, format, dest, 1.0 / rounded(get(source).sqrt())),
        },
        FloatOp::MultiplyAdd { op, negate, dest, addend, left, right } => {
            let sum = binary(op, rounded(get(left) * get(right)), get(addend));
            write(memory, rules, format, dest, if negate { -sum } else { sum });
        }
        FloatOp::MoveIf { dest, source, condition } => {
            copy(memory, format, dest, if memory.holds(condition) { source } else { dest }, |high| high);
        }
        FloatOp::Resize { dest, source } => {
            let other = if format == Format::Single { Format::Double } else { Format::Single };
            write(memory, rules, format, dest, read(memory, other, source));
        }
        FloatOp::FromWord { dest, source } => write(memory, rules, format, dest, f64::from(memory.get(source) as i32)),
        FloatOp::ToWord { rounding, dest, source } => {
            memory.set(dest, to_word(rules.converts_reals_as, rounding, get(source)) as u32)
        }
        FloatOp::Compare { test, flag, left, right } => {
            let result = match get(left).partial_cmp(&get(right)) {
                None if test.signals() && rules.nan_comparison_faults => return Err(Fault::NanComparison),
                None => test.unordered(),
                Some(order) => order.is_lt() && test.less() || order.is_eq() && test.equal(),
            };
            memory.set(flag, result.into());
        }
    }
    Ok(())
}

/// Each condition flag with its bit in the control register.
fn flag_bits() -> impl Iterator<Item = (Reg, u32)> {
    (0..8).map(|number| (Reg::flag(number), if number == 0 { 23 } else { 24 + number }))
}

pub(super) fn read_control(memory: &Memory) -> u32 {
    flag_bits().fold(memory.get(Reg::FLOAT_CONTROL), |word, (flag, bit)| word | memory.get(flag) << bit)
}

pub(super) fn write_control(memory: &mut Memory, mut word: u32) {
    for (flag, bit) in flag_bits() {
        memory.set(flag, word >> bit & 1);
        word &= !(1 << bit);
    }
    memory.set(Reg::FLOAT_CONTROL, word);
}
