//! The three rounding modes other than the usual one, which is to the nearest.
//!
//! Rust cannot use the host's modes, so the arithmetic comes from the `rustc_apfloat` crate.

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::isa::{FloatBinary, Reg};
use crate::memory::Memory;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    ToZero,
    Up,
    Down,
}

impl Direction {
    /// The one that the control register asks for, if any.
    #[inline]
    pub fn of(memory: &Memory) -> Option<Direction> {
        [None, Some(Direction::ToZero), Some(Direction::Up), Some(Direction::Down)]
            [memory.get(Reg::FLOAT_CONTROL) as usize % 4]
    }

    fn mode(self) -> Round {
        match self {
            Direction::ToZero => Round::TowardZero,
            Direction::Up => Round::TowardPositive,
            Direction::Down => Round::TowardNegative,
        }
    }

    pub fn whole(self, value: f64) -> f64 {
        match self {
            Direction::ToZero => value.trunc(),
            Direction::Up => value.ceil(),
            Direction::Down => value.floor(),
        }
    }

    /// The way that it takes the magnitude of a number with this sign.
    pub fn of_magnitude(self, is_negative: bool) -> Direction {
        if self == if is_negative { Direction::Down } else { Direction::Up } {
            Direction::Up
        } else {
            Direction::ToZero
        }
    }

    /// Whether it takes this number away from zero.
    pub fn enlarges(self, value: f64) -> bool {
        self.of_magnitude(value.is_sign_negative()) == Direction::Up
    }
}

fn soft(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
}

pub fn binary(op: FloatBinary, left: f64, right: f64, direction: Direction) -> f64 {
    let operation = match op {
        FloatBinary::Add => Double::add_r,
        FloatBinary::Sub => Double::sub_r,
        FloatBinary::Mul => Double::mul_r,
        FloatBinary::Div => Double::div_r,
    };
    f64::from_bits(operation(soft(left), soft(right), direction.mode()).value.to_bits() as u64)
}

pub fn narrow(value: f64, direction: Direction) -> f32 {
    let single: Single = soft(value).convert_r(direction.mode(), &mut false).value;
    f32::from_bits(single.to_bits() as u32)
}

/// The nearest root is corrected by its square, which is exact in 128 bits.
pub fn square_root(value: f64, direction: Direction) -> f64 {
    let wide = |value: f64| -> Quad { soft(value).convert(&mut false).value };
    let nearest = value.sqrt();
    let square = (wide(nearest) * wide(nearest)).value;
    match direction {
        Direction::Up if square < wide(value) => nearest.next_up(),
        Direction::ToZero | Direction::Down if square > wide(value) => nearest.next_down(),
        _ => nearest,
    }
}

pub fn from_integer(value: i128, direction: Direction) -> f64 {
    f64::from_bits(Double::from_i128_r(value, direction.mode()).value.to_bits() as u64)
}

/// Reads a decimal or a hexadecimal number, as C writes them.
pub fn parse(text: &str, direction: Direction) -> f64 {
    Double::from_str_r(text, direction.mode()).map_or(f64::NAN, |read| f64::from_bits(read.value.to_bits() as u64))
}
