//! `math.h`, from the `libm` crate, and the helpers that compilers call for real numbers.
//!
//! A `long double` is a `double` here, so each function that ends in `l` is another name for one.

use super::call::{Call, Errno, Function};
use crate::isa::Reg;
use crate::rounding::{self, Direction};
use crate::stop::Stop;

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "acos acosl" => c.unary(libm::acos)?,
    "acosh acoshl" => c.unary(libm::acosh)?,
    "asin asinl" => c.unary(libm::asin)?,
    "asinh asinhl" => c.unary(libm::asinh)?,
    "atan atanl" => c.unary(libm::atan)?,
    "atanh atanhl" => c.unary(libm::atanh)?,
    "cbrt cbrtl" => c.unary(libm::cbrt)?,
    "cos cosl" => c.unary(libm::cos)?,
    "cosh coshl" => c.unary(libm::cosh)?,
    "erf erfl" => c.unary(libm::erf)?,
    "erfc erfcl" => c.unary(libm::erfc)?,
    "exp expl" => c.unary(libm::exp)?,
    "exp2 exp2l" => c.unary(libm::exp2)?,
    "exp10 exp10l" => c.unary(libm::exp10)?,
    "expm1 expm1l" => c.unary(libm::expm1)?,
    "lgamma lgammal" => c.unary(libm::lgamma)?,
    "log logl" => c.unary(libm::log)?,
    "log10 log10l" => c.unary(libm::log10)?,
    "log1p log1pl" => c.unary(libm::log1p)?,
    "log2 log2l" => c.unary(libm::log2)?,
    "sin sinl" => c.unary(libm::sin)?,
    "sinh sinhl" => c.unary(libm::sinh)?,
    "sqrt sqrtl" => match Direction::of(&c.machine.memory) {
        Some(direction) if c.double(0) > 0.0 => rounding::square_root(c.double(0), direction),
        _ => c.unary(libm::sqrt)?,
    },
    "tan tanl" => c.unary(libm::tan)?,
    "tanh tanhl" => c.unary(libm::tanh)?,
    "tgamma tgammal" => c.unary(libm::tgamma)?,
    "j0 j0l" => c.unary(libm::j0)?,
    "j1 j1l" => c.unary(libm::j1)?,
    "y0 y0l" => c.unary(libm::y0)?,
    "y1 y1l" => c.unary(libm::y1)?,
    // A function of a float works in doubles, and so is nearly always rounded correctly.
    "acosf" => c.unary_single(libm::acos)?,
    "acoshf" => c.unary_single(libm::acosh)?,
    "asinf" => c.unary_single(libm::asin)?,
    "asinhf" => c.unary_single(libm::asinh)?,
    "atanf" => c.unary_single(libm::atan)?,
    "atanhf" => c.unary_single(libm::atanh)?,
    "cbrtf" => c.unary_single(libm::cbrt)?,
    "cosf" => c.unary_single(libm::cos)?,
    "coshf" => c.unary_single(libm::cosh)?,
    "erff" => c.unary_single(libm::erf)?,
    "erfcf" => c.unary_single(libm::erfc)?,
    "expf" => c.unary_single(libm::exp)?,
    "exp2f" => c.unary_single(libm::exp2)?,
    "exp10f" => c.unary_single(libm::exp10)?,
    "expm1f" => c.unary_single(libm::expm1)?,
    "lgammaf" => c.unary_single(libm::lgamma)?,
    "logf" => c.unary_single(libm::log)?,
    "log10f" => c.unary_single(libm::log10)?,
    "log1pf" => c.unary_single(libm::log1p)?,
    "log2f" => c.unary_single(libm::log2)?,
    "sinf" => c.unary_single(libm::sin)?,
    "sinhf" => c.unary_single(libm::sinh)?,
    "sqrtf" => match Direction::of(&c.machine.memory) {
        Some(direction) if c.single(0) > 0.0 => rounding::narrow(rounding::square_root(c.single(0).into(), direction), direction),
        _ => c.unary_single(libm::sqrt)?,
    },
    "tanf" => c.unary_single(libm::tan)?,
    "tanhf" => c.unary_single(libm::tanh)?,
    "tgammaf" => c.unary_single(libm::tgamma)?,
    "j0f" => c.unary_single(libm::j0)?,
    "j1f" => c.unary_single(libm::j1)?,
    "y0f" => c.unary_single(libm::y0)?,
    "y1f" => c.unary_single(libm::y1)?,
    "ceil ceill" => libm::ceil(c.double(0)),
    "ceilf" => libm::ceilf(c.single(0)),
    "floor floorl" => libm::floor(c.double(0)),
    "floorf" => libm::floorf(c.single(0)),
    "trunc truncl" => libm::trunc(c.double(0)),
    "truncf" => libm::truncf(c.single(0)),
    "round roundl" => libm::round(c.double(0)),
    "roundf" => libm::roundf(c.single(0)),
    "rint rintl nearbyint nearbyintl" => c.whole(c.double(0)),
    "rintf nearbyintf" => c.whole(c.single(0).into()) as f32,
    "fabs fabsl" => libm::fabs(c.double(0)),
    "fabsf" => libm::fabsf(c.single(0)),
    "atan2 atan2l" => c.binary(libm::atan2)?,
    "atan2f" => c.binary_single(libm::atan2)?,
    "fdim fdiml" => c.binary(libm::fdim)?,
    "fdimf" => c.binary_single(libm::fdim)?,
    "fmod fmodl" => c.binary(libm::fmod)?,
    "fmodf" => c.binary_single(libm::fmod)?,
    "hypot hypotl" => c.binary(libm::hypot)?,
    "hypotf" => c.binary_single(libm::hypot)?,
    "nextafter nextafterl nexttoward nexttowardl" => c.binary(libm::nextafter)?,
    "nextafterf" => libm::nextafterf(c.single(0), c.single(1)),
    "pow powl" => c.binary(libm::pow)?,
    "powf" => c.binary_single(libm::pow)?,
    "remainder remainderl" => c.binary(libm::remainder)?,
    "remainderf" => c.binary_single(libm::remainder)?,
    "copysign copysignl" => libm::copysign(c.double(0), c.double(1)),
    "copysignf" => libm::copysignf(c.single(0), c.single(1)),
    "fmax fmaxl" => libm::fmax(c.double(0), c.double(1)),
    "fmaxf" => libm::fmaxf(c.single(0), c.single(1)),
    "fmin fminl" => libm::fmin(c.double(0), c.double(1)),
    "fminf" => libm::fminf(c.single(0), c.single(1)),
    "fma fmal" => libm::fma(c.double(0), c.double(1), c.later_double(4)?),
    "fmaf" => libm::fmaf(c.single(0), c.single(1), f32::from_bits(c.arg(2))),
    "ldexp ldexpl scalbn scalbnl scalbln scalblnl" => c.checked(libm::scalbn(c.double(0), c.signed(2)), [c.double(0)])?,
    "ldexpf scalbnf scalblnf" => libm::scalbnf(c.single(0), c.signed(1)),
    "frexp frexpl" => c.with_integer(libm::frexp(c.double(0)), c.arg(2))?,
    "frexpf" => c.with_integer(libm::frexpf(c.single(0)), c.arg(1))?,
    "remquo remquol" => c.with_integer(libm::remquo(c.double(0), c.double(1)), c.any_arg(4)?)?,
    "remquof" => c.with_integer(libm::remquof(c.single(0), c.single(1)), c.arg(2))?,
    "modf modfl" => {
        let (fraction, whole) = libm::modf(c.double(0));
        c.store_number(c.arg(2), whole.to_bits(), 8).map(|()| fraction)?
    },
    "modff" => {
        let (fraction, whole) = libm::modff(c.single(0));
        c.store_word(c.arg(1), whole.to_bits()).map(|()| fraction)?
    },
    // gcc joins a sine and a cosine of one angle into these.
    "sincos sincosl" => {
        let (sine, cosine) = libm::sincos(c.double(0));
        c.store_number(c.arg(2), sine.to_bits(), 8)?;
        c.store_number(c.arg(3), cosine.to_bits(), 8)?
    },
    "sincosf" => {
        let (sine, cosine) = libm::sincos(c.single(0).into());
        c.store_word(c.arg(1), (sine as f32).to_bits())?;
        c.store_word(c.arg(2), (cosine as f32).to_bits())?
    },
    "nexttowardf" => {
        let (from, toward) = (c.single(0), c.double(1));
        if f64::from(from) == toward { from } else { libm::nextafterf(from, (toward - f64::from(from)).signum() as f32 * f32::INFINITY) }
    },
    "ilogb ilogbl" => libm::ilogb(c.double(0)).max(-i32::MAX),
    "ilogbf" => libm::ilogbf(c.single(0)).max(-i32::MAX),
    "logb logbl" => exponent(c.double(0)),
    "logbf" => exponent(c.single(0).into()) as f32,
    "lround lroundl" => libm::round(c.double(0)) as i32,
    "lroundf" => libm::roundf(c.single(0)) as i32,
    "llround llroundl" => libm::round(c.double(0)) as i64,
    "llroundf" => libm::roundf(c.single(0)) as i64,
    "lrint lrintl" => c.whole(c.double(0)) as i32,
    "lrintf" => c.whole(c.single(0).into()) as i32,
    "llrint llrintl" => c.whole(c.double(0)) as i64,
    "llrintf" => c.whole(c.single(0).into()) as i64,
    "nan nanl" => f64::NAN,
    "nanf" => f32::NAN,
    "isnan __isnan" => i32::from(c.double(0).is_nan()),
    "isnanf __isnanf" => i32::from(c.single(0).is_nan()),
    "isinf __isinf" => if c.double(0).is_infinite() { c.double(0).signum() as i32 } else { 0 },
    "isinff __isinff" => if c.single(0).is_infinite() { c.single(0).signum() as i32 } else { 0 },
    "finite __finite" => i32::from(c.double(0).is_finite()),
    "finitef __finitef" => i32::from(c.single(0).is_finite()),
    "__signbit" => i32::from(c.double(0).is_sign_negative()),
    "__signbitf" => i32::from(c.single(0).is_sign_negative()),
    "__fpclassify" => class(c.double(0).classify()),
    "__fpclassifyf" => class(c.single(0).classify()),
    "__fixdfdi" => c.double(0) as i64,
    "__fixsfdi" => c.single(0) as i64,
    "__fixunsdfdi" => c.double(0) as u64,
    "__fixunssfdi" => c.single(0) as u64,
    "__fixunsdfsi" => c.double(0) as u32,
    "__fixunssfsi" => c.single(0) as u32,
    "__floatdidf" => c.integer_as_double((c.long(0) as i64).into()),
    "__floatdisf" => c.integer_as_single((c.long(0) as i64).into()),
    "__floatundidf" => c.integer_as_double(c.long(0).into()),
    "__floatundisf" => c.integer_as_single(c.long(0).into()),
    "__powidf2" => c.double(0).powi(c.signed(2)),
    "__powisf2" => c.single(0).powi(c.signed(1)),
    "__muldc3" => product(c.complex_doubles()?),
    "__mulsc3" => product(c.complex_singles()).map(|part| part as f32),
    "__divdc3" => quotient(c.complex_doubles()?),
    "__divsc3" => quotient(c.complex_singles()).map(|part| part as f32),
];

fn exponent(value: f64) -> f64 {
    match value {
        0.0 => f64::NEG_INFINITY,
        _ if value.is_finite() => libm::ilogb(value).into(),
        _ => value.abs(),
    }
}

/// The number that `math.h` gives to a class.
fn class(category: std::num::FpCategory) -> u32 {
    use std::num::FpCategory::*;
    [Nan, Infinite, Zero, Subnormal].iter().position(|known| *known == category).unwrap_or(4) as u32
}

fn product([a, b, c, d]: [f64; 4]) -> [f64; 2] {
    [a * c - b * d, a * d + b * c]
}

/// Smith's method, which divides by the larger part of the divisor first so that nothing overflows needlessly.
fn quotient([a, b, c, d]: [f64; 4]) -> [f64; 2] {
    if (c, d) == (0.0, 0.0) {
        return [a / c, b / c];
    }
    if c.abs() < d.abs() {
        let (ratio, scale) = (c / d, c * (c / d) + d);
        return [(a * ratio + b) / scale, (b * ratio - a) / scale];
    }
    let (ratio, scale) = (d / c, d * (d / c) + c);
    [(b * ratio + a) / scale, (b - a * ratio) / scale]
}

impl Call<'_, '_> {
    /// The first or the second argument. Those are in `$f12` and `$f14` if they are real.
    fn double(&self, position: u32) -> f64 {
        f64::from_bits(self.machine.memory.get_long(Reg::float(12 + 2 * position)))
    }

    fn single(&self, position: u32) -> f32 {
        f32::from_bits(self.machine.memory.get(Reg::float(12 + 2 * position)))
    }

    /// The double that starts at this word of the arguments.
    fn later_double(&self, position: u32) -> Result<f64, Stop> {
        Ok(f64::from_bits(self.order().join([self.any_arg(position)?, self.any_arg(position + 1)?])))
    }

    fn complex_doubles(&self) -> Result<[f64; 4], Stop> {
        Ok([self.double(0), self.double(1), self.later_double(4)?, self.later_double(6)?])
    }

    fn complex_singles(&self) -> [f64; 4] {
        [self.single(0), self.single(1), f32::from_bits(self.arg(2)), f32::from_bits(self.arg(3))].map(f64::from)
    }

    /// Sets `errno` if the result is out of the function's domain or range. Hosts differ in the
    /// NaN that they make, so every NaN becomes the same one.
    #[inline]
    fn checked<const N: usize>(&mut self, result: f64, operands: [f64; N]) -> Result<f64, Stop> {
        match () {
            () if result.is_finite() => Ok(result),
            () if operands.iter().any(|operand| operand.is_nan()) && result.is_nan() => Ok(f64::NAN),
            () if result.is_nan() => self.fail(Errno::DOMAIN, f64::NAN),
            () if operands.iter().all(|operand| operand.is_finite()) => self.fail(Errno::RANGE, result),
            () => Ok(result),
        }
    }

    /// Rounds as the rounding mode says.
    fn whole(&self, value: f64) -> f64 {
        Direction::of(&self.machine.memory).map_or_else(|| libm::rint(value), |direction| direction.whole(value))
    }

    fn integer_as_double(&self, value: i128) -> f64 {
        Direction::of(&self.machine.memory)
            .map_or_else(|| value as f64, |direction| rounding::from_integer(value, direction))
    }

    fn integer_as_single(&self, value: i128) -> f32 {
        let directed = |direction| rounding::narrow(rounding::from_integer(value, direction), direction);
        Direction::of(&self.machine.memory).map_or_else(|| value as f32, directed)
    }

    fn unary(&mut self, function: fn(f64) -> f64) -> Result<f64, Stop> {
        self.checked(function(self.double(0)), [self.double(0)])
    }

    fn binary(&mut self, function: fn(f64, f64) -> f64) -> Result<f64, Stop> {
        self.checked(function(self.double(0), self.double(1)), [self.double(0), self.double(1)])
    }

    fn unary_single(&mut self, function: fn(f64) -> f64) -> Result<f32, Stop> {
        let operand = self.single(0).into();
        Ok(self.checked((function(operand) as f32).into(), [operand])? as f32)
    }

    fn binary_single(&mut self, function: fn(f64, f64) -> f64) -> Result<f32, Stop> {
        let operands = [self.single(0).into(), self.single(1).into()];
        Ok(self.checked((function(operands[0], operands[1]) as f32).into(), operands)? as f32)
    }

    /// Stores the second of two results at `address`, and gives the first.
    fn with_integer<T>(&mut self, (result, integer): (T, i32), address: u32) -> Result<T, Stop> {
        self.store_word(address, integer as u32).map(|()| result)
    }
}
