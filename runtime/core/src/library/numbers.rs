//! Reading numbers from text, for `strtol`, `strtod` and `scanf`.

use std::fmt::Write;

use super::call::{Call, Errno, Function, Variadic};
use crate::isa::Format;
use crate::rounding::{self, Direction};
use crate::stop::{Fault, Stop};

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "atoi atol" => c.integer(0, 10, 32, true)? as u32,
    "atoll" => c.integer(0, 10, 64, true)?,
    "strtol __isoc23_strtol" => c.integer(c.arg(1), c.arg(2), 32, true)? as u32,
    "strtoul __isoc23_strtoul" => c.integer(c.arg(1), c.arg(2), 32, false)? as u32,
    "strtoll strtoimax __isoc23_strtoll __isoc23_strtoimax" => c.integer(c.arg(1), c.arg(2), 64, true)?,
    "strtoull strtoumax __isoc23_strtoull __isoc23_strtoumax" => c.integer(c.arg(1), c.arg(2), 64, false)?,
    "atof" => c.real(0, Format::Double)?.value,
    "strtod strtold" => c.real(c.arg(1), Format::Double)?.value,
    "strtof" => c.real(c.arg(1), Format::Single)?.single(),
    // This is here because its divisor is on the stack, which only this table's service passes.
    "lldiv imaxdiv" => {
        let (left, right) = (c.long(2) as i64, Variadic::Passed(4).long(c)? as i64);
        let quotient = if right == 0 { Err(Fault::DivisionByZero) } else { Ok(left.wrapping_div(right)) }?;
        let fields = [(0, 8, quotient as u64), (8, 8, left.wrapping_rem(right) as u64)];
        c.store(c.arg(0), &c.order().encode_fields(16, &fields)).map(|()| c.arg(0))?
    },
];

/// Text that is read a byte at a time, with one byte of look-ahead.
pub(super) trait Reader {
    /// Takes the next byte, if there is one and it is `wanted`.
    fn take_if(&mut self, wanted: impl FnOnce(u8) -> bool) -> Result<Option<u8>, Stop>;

    /// How many bytes have been taken.
    fn taken(&self) -> u32;

    #[inline]
    fn take_among<const N: usize>(&mut self, set: &[u8; N]) -> Result<Option<u8>, Stop> {
        self.take_if(|byte| set.contains(&byte))
    }

    /// Takes as much of a lower-case word as there is, in either case, and says whether that was all of it.
    fn take_word(&mut self, word: &[u8]) -> Result<bool, Stop> {
        for letter in word {
            if self.take_if(|byte| byte.to_ascii_lowercase() == *letter)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn skip_space(&mut self) -> Result<(), Stop> {
        while self.take_if(is_space)?.is_some() {}
        Ok(())
    }
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// A string in the program's memory.
struct Text<'c, 'm, 'p> {
    call: &'c Call<'m, 'p>,
    start: u32,
    taken: u32,
}

impl Reader for Text<'_, '_, '_> {
    #[inline]
    fn take_if(&mut self, wanted: impl FnOnce(u8) -> bool) -> Result<Option<u8>, Stop> {
        let byte =
            Some(self.call.bytes(self.start.wrapping_add(self.taken), 1)?[0]).filter(|&byte| byte != 0 && wanted(byte));
        self.taken += u32::from(byte.is_some());
        Ok(byte)
    }

    fn taken(&self) -> u32 {
        self.taken
    }
}

pub(super) struct Integer {
    is_negative: bool,
    /// `None` if it needs more than 64 bits.
    magnitude: Option<u64>,
    /// How many bytes the reader had taken at the number's end.
    end: u32,
}

impl Integer {
    /// Reads a number in `base`, or with base 0 in the one that its prefix gives.
    pub fn read(reader: &mut impl Reader, mut base: u32) -> Result<Option<Integer>, Stop> {
        let is_negative = reader.take_among(b"+-")? == Some(b'-');
        let (mut magnitude, mut end) = (Some(0u64), None);
        if matches!(base, 0 | 16) && reader.take_among(b"0")?.is_some() {
            end = Some(reader.taken());
            base = if reader.take_among(b"xX")?.is_some() { 16 } else { base.max(8) };
        }
        let base = if base == 0 { 10 } else { base };
        while let Some(digit) = reader.take_if(|byte| char::from(byte).is_digit(base))? {
            let digit = char::from(digit).to_digit(base).unwrap_or(0);
            magnitude = magnitude.and_then(|value| value.checked_mul(base.into())?.checked_add(digit.into()));
            end = Some(reader.taken());
        }
        Ok(end.map(|end| Integer { is_negative, magnitude, end }))
    }

    /// The nearest value that fits in a type of `bits` bits, and whether the number itself fits.
    pub fn fit(&self, bits: u32, is_signed: bool) -> (u64, bool) {
        let most = (u64::MAX >> (64 - bits + u32::from(is_signed))) + u64::from(is_signed && self.is_negative);
        match self.magnitude.filter(|magnitude| *magnitude <= most) {
            Some(magnitude) => (if self.is_negative { magnitude.wrapping_neg() } else { magnitude }, true),
            None => (if is_signed && self.is_negative { most.wrapping_neg() } else { most }, false),
        }
    }
}

/// A real number, rounded once to the format that was asked for.
#[derive(Clone, Copy, Default)]
pub(super) struct Real {
    pub value: f64,
    /// Whether the text is a finite number other than zero, whatever it was rounded to.
    is_ordinary: bool,
    end: u32,
}

impl Real {
    pub fn read(reader: &mut impl Reader, format: Format, direction: Option<Direction>) -> Result<Option<Real>, Stop> {
        let is_negative = reader.take_among(b"+-")? == Some(b'-');
        let real = match reader.take_among(b"iInN")? {
            Some(first) => Real::read_name(reader, first.eq_ignore_ascii_case(&b'i'))?,
            None => Real::read_digits(reader, format, direction.map(|direction| direction.of_magnitude(is_negative)))?,
        };
        Ok(real.map(|real| if is_negative { Real { value: -real.value, ..real } } else { real }))
    }

    /// A cast alone may lose the sign of a NaN.
    pub fn single(self) -> f32 {
        (self.value as f32).copysign(if self.value.is_sign_negative() { -1.0 } else { 1.0 })
    }

    /// Reads the rest of `inf`, `infinity` or `nan`.
    fn read_name(reader: &mut impl Reader, is_infinite: bool) -> Result<Option<Real>, Stop> {
        if !reader.take_word(if is_infinite { b"nf" } else { b"an" })? {
            return Ok(None);
        }
        let short = reader.taken();
        let end = if is_infinite && reader.take_word(b"inity")? { reader.taken() } else { short };
        Ok(Some(Real { value: if is_infinite { f64::INFINITY } else { f64::NAN }, is_ordinary: false, end }))
    }

    fn read_digits(
        reader: &mut impl Reader,
        format: Format,
        direction: Option<Direction>,
    ) -> Result<Option<Real>, Stop> {
        /// Later digits cannot change how a double is rounded, except by not all being zero.
        const MOST_DIGITS: usize = 800;
        let mut end = reader.take_among(b"0")?.map(|_| reader.taken());
        let is_hexadecimal = end.is_some() && reader.take_among(b"xX")?.is_some();
        let base = if is_hexadecimal { 16 } else { 10 };
        // The number is `digits` times the base to the power `scale`.
        let (mut digits, mut scale, mut is_fraction, mut has_digit) =
            (String::with_capacity(32), 0i64, false, end.is_some() && !is_hexadecimal);
        while let Some(byte) =
            reader.take_if(|byte| char::from(byte).is_digit(base) || (byte == b'.' && !is_fraction))?
        {
            has_digit |= byte != b'.';
            end = if has_digit { Some(reader.taken()) } else { end };
            match byte {
                b'.' => is_fraction = true,
                b'0' if digits.is_empty() => scale -= i64::from(is_fraction),
                _ if digits.len() < MOST_DIGITS => {
                    digits.push(byte.into());
                    scale -= i64::from(is_fraction);
                }
                _ => {
                    scale += i64::from(!is_fraction);
                    if byte != b'0' {
                        digits.replace_range(MOST_DIGITS - 1.., "1");
                    }
                }
            }
        }
        let Some(mut end) = end else { return Ok(None) };
        let mut exponent = 0;
        if has_digit && reader.take_among(if is_hexadecimal { b"pP" } else { b"eE" })?.is_some() {
            (exponent, end) =
                Integer::read(reader, 10)?.map_or((0, end), |power| (power.fit(32, true).0 as i64, power.end));
        }
        let is_ordinary = !digits.is_empty();
        let power = if is_hexadecimal { 4 * scale } else { scale } + exponent;
        let value = match (is_hexadecimal, direction) {
            _ if !is_ordinary => 0.0,
            (true, None) => from_hexadecimal(&digits, power, format),
            (true, Some(direction)) => directed(&format!("0x{digits}p{power}"), format, direction),
            (false, Some(direction)) => directed(&format!("{digits}e{power}"), format, direction),
            (false, None) => from_decimal(digits, power, format),
        };
        Ok(Some(Real { value, is_ordinary, end }))
    }
}

fn directed(text: &str, format: Format, direction: Direction) -> f64 {
    let double = rounding::parse(text, direction);
    if format == Format::Single { rounding::narrow(double, direction).into() } else { double }
}

/// `digits` times ten to the power `exponent`.
fn from_decimal(mut digits: String, exponent: i64, format: Format) -> f64 {
    _ = write!(digits, "e{exponent}");
    if format == Format::Single { digits.parse::<f32>().map(f64::from) } else { digits.parse() }.unwrap_or(f64::NAN)
}

/// `digits` times two to the power `exponent`.
fn from_hexadecimal(digits: &str, exponent: i64, format: Format) -> f64 {
    let (kept, rest) = digits.split_at(digits.len().min(16));
    // The lowest bit stands for all the digits that are left out, which is enough to round by.
    let whole = u64::from_str_radix(kept, 16).unwrap_or(0) | u64::from(rest.bytes().any(|digit| digit != b'0'));
    let exponent = (exponent + 4 * rest.len() as i64).clamp(-9999, 9999) as i32;
    if format == Format::Single {
        libm::scalbnf(whole as f32, exponent).into()
    } else {
        libm::scalbn(whole as f64, exponent)
    }
}

impl<'m, 'p> Call<'m, 'p> {
    /// The string that is the first argument, past any white space.
    fn number_text(&self) -> Result<Text<'_, 'm, 'p>, Stop> {
        let mut text = Text { call: self, start: self.arg(0), taken: 0 };
        text.skip_space().map(|()| text)
    }

    /// Tells the caller where the number ended, if it asked.
    fn store_end(&mut self, pointer: u32, length: u32) -> Result<(), Stop> {
        if pointer == 0 { Ok(()) } else { self.store_word(pointer, self.arg(0) + length) }
    }

    fn integer(&mut self, end: u32, base: u32, bits: u32, is_signed: bool) -> Result<u64, Stop> {
        if base == 1 || base > 36 {
            return self.fail(Errno::INVALID, 0);
        }
        let integer = Integer::read(&mut self.number_text()?, base)?;
        self.store_end(end, integer.as_ref().map_or(0, |integer| integer.end))?;
        let (value, fits) = integer.map_or((0, true), |integer| integer.fit(bits, is_signed));
        if fits { Ok(value) } else { self.fail(Errno::RANGE, value) }
    }

    fn real(&mut self, end: u32, format: Format) -> Result<Real, Stop> {
        let real =
            Real::read(&mut self.number_text()?, format, Direction::of(&self.machine.memory))?.unwrap_or_default();
        self.store_end(end, real.end)?;
        let is_normal = if format == Format::Single { real.single().is_normal() } else { real.value.is_normal() };
        if real.is_ordinary && !is_normal { self.fail(Errno::RANGE, real) } else { Ok(real) }
    }
}
