//! `locale.h`, and the multibyte functions of `stdlib.h`. There is only the C locale, whose characters are ASCII's.

use super::call::{Call, Errno, Function, LOCALE_OFFSET};
use crate::stop::Stop;

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "setlocale" => if c.arg(1) == 0 || matches!(c.string(c.arg(1))?, b"" | b"C" | b"POSIX") { c.constant("C")? } else { 0 },
    "localeconv" => c.conventions()?,
    "mblen" => c.widen(0, c.arg(0), c.arg(1))?,
    "mbtowc" => c.widen(c.arg(0), c.arg(1), c.arg(2))?,
    "wctomb" => match c.arg(1) {
        _ if c.arg(0) == 0 => 0,
        character @ 0..0x80 => c.store(c.arg(0), &[character as u8]).map(|()| 1)?,
        _ => c.fail(Errno::BAD_CHARACTER, -1)?,
    },
    "mbstowcs __mbstowcs_chk" => c.recode(1, 4)?,
    "wcstombs __wcstombs_chk" => c.recode(4, 1)?,
];

impl Call<'_, '_> {
    /// A `struct lconv` has ten strings, of which only the decimal point is not empty, and then fourteen unset numbers.
    fn conventions(&mut self) -> Result<u32, Stop> {
        let address = self.variables() + LOCALE_OFFSET;
        let mut strings = [self.constant("")?; 10];
        strings[0] = self.constant(".")?;
        self.store_words(address, &strings)?;
        self.store(address + 40, &[i8::MAX as u8; 14]).map(|()| address)
    }

    fn widen(&mut self, dest: u32, source: u32, size: u32) -> Result<i32, Stop> {
        if source == 0 {
            return Ok(0);
        }
        let Some(&byte @ 0..0x80) = self.bytes(source, size.min(1))?.first() else {
            return self.fail(Errno::BAD_CHARACTER, -1);
        };
        if dest != 0 {
            self.store_word(dest, byte.into())?;
        }
        Ok((byte != 0).into())
    }

    /// Copies a string from characters of one size to those of another. With no destination, it only counts them.
    fn recode(&mut self, from: u32, to: u32) -> Result<i32, Stop> {
        let dest = self.arg(0);
        let most = if dest == 0 { u32::MAX } else { self.arg(2) };
        for count in 0..most {
            let character =
                self.machine.memory.number(self.arg(1).wrapping_add(count.wrapping_mul(from)), from as usize)?;
            if character >= 0x80 {
                return self.fail(Errno::BAD_CHARACTER, -1);
            }
            if dest != 0 {
                self.store_number(dest.wrapping_add(count.wrapping_mul(to)), character, to as usize)?;
            }
            if character == 0 {
                return Ok(count as i32);
            }
        }
        Ok(most as i32)
    }
}
