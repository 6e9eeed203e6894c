//! `scanf` and its kin.

use super::call::Variadic::{self, Listed, Passed};
use super::call::{Call, EOF, Function, misuse};
use super::numbers::{Integer, Reader, Real, is_space};
use super::print::{integer_size, take_count, take_length};
use super::streams::Open;
use crate::isa::Format;
use crate::rounding::Direction;
use crate::stop::Stop;

#[derive(Clone, Copy)]
enum Source {
    Stream(Open),
    Text(u32),
}

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "scanf __isoc99_scanf __isoc23_scanf" => c.standard(0).and_then(|open| c.scan(Source::Stream(open), c.arg(0), Passed(1)))?,
    "vscanf __isoc99_vscanf __isoc23_vscanf" => c.standard(0).and_then(|open| c.scan(Source::Stream(open), c.arg(0), Listed(c.arg(1))))?,
    "fscanf __isoc99_fscanf __isoc23_fscanf" => c.file(c.arg(0)).and_then(|open| c.scan(Source::Stream(open), c.arg(1), Passed(2)))?,
    "vfscanf __isoc99_vfscanf __isoc23_vfscanf" => c.file(c.arg(0)).and_then(|open| c.scan(Source::Stream(open), c.arg(1), Listed(c.arg(2))))?,
    "sscanf __isoc99_sscanf __isoc23_sscanf" => c.scan(Source::Text(c.arg(0)), c.arg(1), Passed(2))?,
    "vsscanf __isoc99_vsscanf __isoc23_vsscanf" => c.scan(Source::Text(c.arg(0)), c.arg(1), Listed(c.arg(2)))?,
];

struct Scanner<'c, 'm, 'p> {
    call: &'c mut Call<'m, 'p>,
    source: Source,
    arguments: Variadic,
    taken: u32,
    /// The field's width lets it go on until this many bytes have been taken.
    limit: u32,
    /// Whether the input has been found to be used up.
    is_at_end: bool,
    /// How many bytes had been taken when the present field began.
    start_of_field: u32,
    assigned: i32,
}

impl Reader for Scanner<'_, '_, '_> {
    #[inline]
    fn take_if(&mut self, wanted: impl FnOnce(u8) -> bool) -> Result<Option<u8>, Stop> {
        let next = match self.source {
            _ if self.taken >= self.limit => return Ok(None),
            Source::Stream(open) => self.call.read(open)?,
            Source::Text(start) => {
                Some(self.call.bytes(start.wrapping_add(self.taken), 1)?[0]).filter(|&byte| byte != 0)
            }
        };
        self.is_at_end = next.is_none();
        let byte = next.filter(|&byte| wanted(byte));
        if let (Source::Stream(open), Some(unwanted), None) = (self.source, next, byte) {
            self.call.push_back(open, unwanted);
        }
        self.taken += u32::from(byte.is_some());
        Ok(byte)
    }

    fn taken(&self) -> u32 {
        self.taken
    }
}

/// Takes the rest of a `%[...]` from the format, and says for each byte whether it is in the set.
fn take_set(format: &mut &[u8]) -> Option<[bool; 256]> {
    let is_inverted = format.first() == Some(&b'^');
    let rest = &format[usize::from(is_inverted)..];
    // A `]` that comes first is a member.
    let length = 1 + rest.get(1..)?.iter().position(|&byte| byte == b']')?;
    let (mut members, mut set) = (&rest[..length], [is_inverted; 256]);
    *format = &rest[length + 1..];
    while let [first, others @ ..] = members {
        let (last, others) = match others {
            [b'-', last, others @ ..] if last >= first => (last, others),
            _ => (first, others),
        };
        set[usize::from(*first)..=usize::from(*last)].fill(!is_inverted);
        members = others;
    }
    Some(set)
}

impl Scanner<'_, '_, '_> {
    /// Does the conversion that starts `format`, just after its `%`. Says whether the input matched.
    fn convert(&mut self, format: &mut &[u8]) -> Result<bool, Stop> {
        let is_skipped = format.first() == Some(&b'*');
        *format = &format[usize::from(is_skipped)..];
        let (width, length) = (take_count(format).min(u32::MAX as usize) as u32, take_length(format));
        let Some(&letter) = format.split_off_first() else { return Ok(false) };
        if !b"c[n".contains(&letter) {
            self.skip_space()?;
        }
        self.start_of_field = self.taken;
        if letter == b'%' {
            return Ok(self.take_among(b"%")?.is_some());
        }
        let default_width = if letter == b'c' { 1 } else { u32::MAX };
        self.limit = self.taken.saturating_add(if width == 0 { default_width } else { width });
        let dest = if is_skipped { None } else { Some(self.arguments.word(self.call)?) };
        let size = integer_size(length);
        let number = match letter {
            b'c' => return self.text(dest, |_| true, false),
            b's' => return self.text(dest, |byte| !is_space(byte), true),
            b'[' => {
                return take_set(format).map_or(Ok(false), |set| self.text(dest, |byte| set[usize::from(byte)], true));
            }
            b'n' => Some((self.taken.into(), size)),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'p' => {
                let base = [(b'i', 0), (b'o', 8), (b'd', 10), (b'u', 10)]
                    .iter()
                    .find(|row| row.0 == letter)
                    .map_or(16, |row| row.1);
                Integer::read(self, base)?
                    .map(|integer| (integer.fit(8 * size.max(4), b"di".contains(&letter)).0, size))
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                let format = if length.is_empty() { Format::Single } else { Format::Double };
                Real::read(self, format, Direction::of(&self.call.machine.memory))?.map(|real| match format {
                    Format::Single => (real.single().to_bits().into(), 4),
                    Format::Double => (real.value.to_bits(), 8),
                })
            }
            _ => return Err(misuse(format!("mipsc's C library has no `%{}`", letter.escape_ascii()))),
        };
        if let (Some((bits, size)), Some(dest)) = (number, dest) {
            self.call.store_number(dest, bits, size as usize)?;
            self.assigned += i32::from(letter != b'n');
        }
        Ok(number.is_some())
    }

    /// Reads bytes for as long as they are `wanted`, and says whether there were any.
    fn text(&mut self, dest: Option<u32>, wanted: impl Fn(u8) -> bool, is_terminated: bool) -> Result<bool, Stop> {
        let mut length = 0;
        while let Some(byte) = self.take_if(&wanted)? {
            dest.map_or(Ok(()), |dest| self.call.store(dest.wrapping_add(length), &[byte]))?;
            length += 1;
        }
        if let Some(dest) = dest.filter(|_| length > 0) {
            self.call.fill(dest.wrapping_add(length), 0, is_terminated.into())?;
            self.assigned += 1;
        }
        Ok(length > 0)
    }
}

impl Call<'_, '_> {
    fn scan(&mut self, source: Source, format: u32, arguments: Variadic) -> Result<i32, Stop> {
        let format = self.string(format)?.to_vec();
        let mut format = &format[..];
        let mut scanner = Scanner {
            call: self,
            source,
            arguments,
            taken: 0,
            limit: 0,
            is_at_end: false,
            start_of_field: 0,
            assigned: 0,
        };
        while let Some(&byte) = format.split_off_first() {
            scanner.limit = u32::MAX;
            scanner.start_of_field = scanner.taken;
            let is_matched = match byte {
                b'%' => scanner.convert(&mut format)?,
                _ if is_space(byte) => scanner.skip_space().map(|()| true)?,
                _ => scanner.take_among(&[byte])?.is_some(),
            };
            if !is_matched {
                // Input that ends inside a field, as after a lone sign, did not match. It was not missing.
                let is_missing = scanner.is_at_end && scanner.taken == scanner.start_of_field;
                return Ok(if is_missing && scanner.assigned == 0 { EOF } else { scanner.assigned });
            }
        }
        Ok(scanner.assigned)
    }
}
