//! `printf` and its kin.
//!
//! The arguments are untyped words, so the format is walked here to learn what each one is.

use std::io::Write;

use super::call::Variadic::{self, Listed, Passed};
use super::call::{Call, EOF, Errno, Function, misuse};
use super::digits::digits;
use super::errors::error_text;
use super::fortify::within;
use super::streams::Open;
use crate::rounding::Direction;
use crate::stop::Stop;

/// The most that one call may produce. Past it, the call fails as glibc's does past 2 GiB.
const LONGEST_TEXT: usize = 64 << 20;

enum Target {
    Stream(Open),
    Descriptor(u32),
    /// A buffer that has only this much room, which it is a fault to go past.
    Checked {
        address: u32,
        room: u32,
    },
    Buffer {
        address: u32,
        size: u32,
    },
    /// A new block from `malloc`, whose address is stored here.
    Allocated(u32),
}

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "printf" => c.standard(1).and_then(|open| c.print(Target::Stream(open), c.arg(0), Passed(1)))?,
    "vprintf" => c.standard(1).and_then(|open| c.print(Target::Stream(open), c.arg(0), Listed(c.arg(1))))?,
    "fprintf" => c.file(c.arg(0)).and_then(|open| c.print(Target::Stream(open), c.arg(1), Passed(2)))?,
    "vfprintf" => c.file(c.arg(0)).and_then(|open| c.print(Target::Stream(open), c.arg(1), Listed(c.arg(2))))?,
    "sprintf" => c.print(c.buffer(u32::MAX), c.arg(1), Passed(2))?,
    "vsprintf" => c.print(c.buffer(u32::MAX), c.arg(1), Listed(c.arg(2)))?,
    "snprintf" => c.print(c.buffer(c.arg(1)), c.arg(2), Passed(3))?,
    "vsnprintf" => c.print(c.buffer(c.arg(1)), c.arg(2), Listed(c.arg(3)))?,
    "asprintf" => c.print(Target::Allocated(c.arg(0)), c.arg(1), Passed(2))?,
    "vasprintf" => c.print(Target::Allocated(c.arg(0)), c.arg(1), Listed(c.arg(2)))?,
    "dprintf" => c.print(Target::Descriptor(c.arg(0)), c.arg(1), Passed(2))?,
    "vdprintf" => c.print(Target::Descriptor(c.arg(0)), c.arg(1), Listed(c.arg(2)))?,
    // `_FORTIFY_SOURCE` calls these, with extra arguments before the format.
    "__printf_chk" => c.standard(1).and_then(|open| c.print(Target::Stream(open), c.arg(1), Passed(2)))?,
    "__vprintf_chk" => c.standard(1).and_then(|open| c.print(Target::Stream(open), c.arg(1), Listed(c.arg(2))))?,
    "__fprintf_chk" => c.file(c.arg(0)).and_then(|open| c.print(Target::Stream(open), c.arg(2), Passed(3)))?,
    "__vfprintf_chk" => c.file(c.arg(0)).and_then(|open| c.print(Target::Stream(open), c.arg(2), Listed(c.arg(3))))?,
    "__sprintf_chk" => c.print(Target::Checked { address: c.arg(0), room: c.arg(2) }, c.arg(3), Passed(4))?,
    "__vsprintf_chk" => c.print(Target::Checked { address: c.arg(0), room: c.arg(2) }, c.arg(3), Listed(c.any_arg(4)?))?,
    "__snprintf_chk" => c.print(c.buffer(within(c.arg(1), c.arg(3))?), c.any_arg(4)?, Passed(5))?,
    "__vsnprintf_chk" => c.print(c.buffer(within(c.arg(1), c.arg(3))?), c.any_arg(4)?, Listed(c.any_arg(5)?))?,
    "__asprintf_chk" => c.print(Target::Allocated(c.arg(0)), c.arg(2), Passed(3))?,
    "__vasprintf_chk" => c.print(Target::Allocated(c.arg(0)), c.arg(2), Listed(c.arg(3)))?,
    "__dprintf_chk" => c.print(Target::Descriptor(c.arg(0)), c.arg(2), Passed(3))?,
    "__vdprintf_chk" => c.print(Target::Descriptor(c.arg(0)), c.arg(2), Listed(c.arg(3)))?,
];

/// What stands between a `%` and its conversion letter.
#[derive(Clone, Copy, Default)]
struct Specification {
    pads_right: bool,
    pads_with_zeros: bool,
    is_alternative: bool,
    /// What goes before a number that is not negative.
    plus: &'static str,
    width: usize,
    precision: Option<usize>,
    /// The size of an integer argument, in bytes.
    size: u32,
}

/// Takes the digits that start `format`.
pub(super) fn take_count(format: &mut &[u8]) -> usize {
    let (digits, rest) = format.split_at(format.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *format = rest;
    digits.iter().fold(0, |count: usize, digit| count.saturating_mul(10).saturating_add(usize::from(digit - b'0')))
}

/// Takes the letters that give an argument's length, such as `ll`.
pub(super) fn take_length<'f>(format: &mut &'f [u8]) -> &'f [u8] {
    let (letters, rest) = format.split_at(format.iter().take_while(|byte| b"hlLqjzt".contains(byte)).count());
    *format = rest;
    letters
}

pub(super) fn integer_size(length: &[u8]) -> u32 {
    match length {
        b"hh" => 1,
        b"h" => 2,
        b"ll" | b"L" | b"q" | b"j" => 8,
        _ => 4,
    }
}

impl Specification {
    fn take(format: &mut &[u8], call: &Call, arguments: &mut Variadic) -> Result<Specification, Stop> {
        let mut specification = Specification::default();
        while let Some(flag @ (b'-' | b'0' | b'#' | b'+' | b' ' | b'\'')) = format.first() {
            match flag {
                b'-' => specification.pads_right = true,
                b'0' => specification.pads_with_zeros = true,
                b'#' => specification.is_alternative = true,
                b'+' => specification.plus = "+",
                b' ' if specification.plus.is_empty() => specification.plus = " ",
                _ => {}
            }
            *format = &format[1..];
        }
        let mut number = |format: &mut &[u8]| match format.strip_prefix(b"*") {
            Some(rest) => {
                *format = rest;
                arguments.word(call).map(|word| i64::from(word as i32))
            }
            None => Ok(take_count(format).min(i32::MAX as usize) as i64),
        };
        let width = number(format)?;
        specification.pads_right |= width < 0;
        specification.width = width.unsigned_abs() as usize;
        if let Some(rest) = format.strip_prefix(b".") {
            *format = rest;
            specification.precision = usize::try_from(number(format)?).ok();
        }
        specification.size = integer_size(take_length(format));
        Ok(specification)
    }

    /// Writes a sign or `0x`, at least `zeros` zeros, and `body`, padded to the width.
    fn pad(&self, text: &mut Vec<u8>, prefix: &[&str], zeros: usize, body: &[u8]) {
        let length = prefix.iter().map(|part| part.len()).sum::<usize>() + zeros + body.len();
        let room = self.width.saturating_sub(length);
        let (before, more_zeros, after) = match (self.pads_right, self.pads_with_zeros) {
            (true, _) => (0, 0, room),
            (false, true) => (0, room, 0),
            (false, false) => (room, 0, 0),
        };
        text.resize(text.len() + before, b' ');
        prefix.iter().for_each(|part| text.extend(part.as_bytes()));
        text.resize(text.len() + zeros + more_zeros, b'0');
        text.extend(body);
        text.resize(text.len() + after, b' ');
    }

    fn plain(self, text: &mut Vec<u8>, prefix: &str, body: &[u8]) {
        Specification { pads_with_zeros: false, ..self }.pad(text, &[prefix], 0, body);
    }

    fn integer(mut self, text: &mut Vec<u8>, letter: u8, bits: u64) {
        let unused = 64 - 8 * self.size;
        let signed = (bits << unused) as i64 >> unused;
        let (sign, value) = match letter {
            b'd' | b'i' => (if signed < 0 { "-" } else { self.plus }, signed.unsigned_abs()),
            _ => ("", bits << unused >> unused),
        };
        let mut buffer = [0; 64];
        let mut room = &mut buffer[..];
        let (base, written) = match letter {
            _ if value == 0 => ("", Ok(())),
            b'x' => ("0x", write!(room, "{value:x}")),
            b'X' => ("0X", write!(room, "{value:X}")),
            b'b' => ("0b", write!(room, "{value:b}")),
            b'o' => ("", write!(room, "{value:o}")),
            _ => ("", write!(room, "{value}")),
        };
        let length = written.map_or(0, |()| 64 - room.len());
        let zeros =
            self.precision.unwrap_or(1).saturating_sub(length).max((self.is_alternative && letter == b'o').into());
        self.pads_with_zeros &= self.precision.is_none();
        self.pad(text, &[sign, if self.is_alternative { base } else { "" }], zeros, &buffer[..length]);
    }

    fn real(self, text: &mut Vec<u8>, letter: u8, value: f64, direction: Option<Direction>) {
        let sign = if value.is_sign_negative() { "-" } else { self.plus };
        if !value.is_finite() {
            let names = if letter.is_ascii_uppercase() { ["INF", "NAN"] } else { ["inf", "nan"] };
            return self.plain(text, sign, names[usize::from(value.is_nan())].as_bytes());
        }
        let digits = digits(value, letter, self.precision, self.is_alternative, direction);
        let (base, digits) = digits.split_at(if letter.eq_ignore_ascii_case(&b'a') { 2 } else { 0 });
        self.pad(text, &[sign, base], 0, digits.as_bytes());
    }
}

impl Call<'_, '_> {
    fn buffer(&self, size: u32) -> Target {
        Target::Buffer { address: self.arg(0), size }
    }

    fn print(&mut self, target: Target, format: u32, arguments: Variadic) -> Result<i32, Stop> {
        let mut text = std::mem::take(&mut self.machine.services.library.text);
        text.clear();
        let mut counts = Vec::new();
        if !self.format(&mut text, self.string(format)?, arguments, &mut counts)? {
            return self.fail(Errno::OVERFLOW, EOF);
        }
        for (address, size, count) in counts {
            self.store_number(address, count, size as usize)?;
        }
        let is_done = match target {
            Target::Stream(open) => self.write(open, &text)?,
            Target::Descriptor(descriptor) => {
                match self.machine.host.write(self.machine.host.resolve(descriptor), &text)? {
                    Ok(()) => true,
                    Err(errno) => self.fail(errno, false)?,
                }
            }
            Target::Checked { address, room } => {
                within(text.len() as u32 + 1, room)?;
                self.store_string(address, &text).map(|()| true)?
            }
            Target::Buffer { size: 0, .. } => true,
            Target::Buffer { address, size } => {
                self.store_string(address, &text[..text.len().min(size as usize - 1)]).map(|()| true)?
            }
            Target::Allocated(pointer) => {
                let block = self.allocate(text.len() as u32 + 1)?;
                self.store_word(pointer, block)?;
                block != 0 && self.store_string(block, &text).map(|()| true)?
            }
        };
        let count = if is_done { text.len() as i32 } else { EOF };
        self.machine.services.library.text = text;
        Ok(count)
    }

    /// Says whether the text was short enough. For each `%n`, `counts` gets an address, a size and a count.
    fn format(
        &self,
        text: &mut Vec<u8>,
        mut format: &[u8],
        mut arguments: Variadic,
        counts: &mut Vec<(u32, u32, u64)>,
    ) -> Result<bool, Stop> {
        while let Some(start) = format.iter().position(|&byte| byte == b'%') {
            text.extend(&format[..start]);
            let whole = &format[start..];
            format = &whole[1..];
            let specification = Specification::take(&mut format, self, &mut arguments)?;
            let Some(&letter) = format.split_off_first() else { return Ok(false) };
            let digits = specification.precision.filter(|_| letter != b's').unwrap_or(0);
            if text.len().saturating_add(specification.width.max(digits)) > LONGEST_TEXT {
                return Ok(false);
            }
            let written = &whole[..whole.len() - format.len()];
            match letter {
                b'%' => text.push(b'%'),
                b'd' | b'i' | b'u' | b'x' | b'X' | b'o' | b'b' => {
                    let bits =
                        if specification.size == 8 { arguments.long(self)? } else { arguments.word(self)?.into() };
                    specification.integer(text, letter, bits);
                }
                b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => specification.real(
                    text,
                    letter,
                    f64::from_bits(arguments.long(self)?),
                    Direction::of(&self.machine.memory),
                ),
                b'c' => specification.plain(text, "", &[arguments.word(self)? as u8]),
                b's' if !written.ends_with(b"ls") => {
                    let most = specification.precision.map_or(u32::MAX, |most| most as u32);
                    let string = match arguments.word(self)? {
                        0 => &b"(null)"[..if most < 6 { 0 } else { 6 }],
                        address => self.bytes(address, self.length_within(address, most)?)?,
                    };
                    specification.plain(text, "", string);
                }
                b'p' => match arguments.word(self)? {
                    0 => specification.plain(text, "", b"(nil)"),
                    address => {
                        Specification { is_alternative: true, ..specification }.integer(text, b'x', address.into())
                    }
                },
                b'n' => counts.push((arguments.word(self)?, specification.size, text.len() as u64)),
                b'm' => specification.plain(text, "", error_text(self.word(self.variables())? as i32).as_bytes()),
                b's' | b'S' | b'C' | b'$' => {
                    return Err(misuse(format!("mipsc's C library has no `{}`", written.escape_ascii())));
                }
                _ => text.extend(written),
            }
        }
        text.extend(format);
        Ok(text.len() <= LONGEST_TEXT)
    }
}
