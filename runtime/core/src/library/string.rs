//! `string.h` and `strings.h`.

use memchr::{memchr, memchr2, memmem, memrchr};

use super::call::{Call, Function};
use crate::stop::Stop;

const UNLIMITED: u32 = u32::MAX;

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "memcpy memmove" => c.copy(c.arg(0), c.arg(1), c.arg(2))?,
    "mempcpy" => c.copy(c.arg(0), c.arg(1), c.arg(2))?.wrapping_add(c.arg(2)),
    "bcopy" => c.copy(c.arg(1), c.arg(0), c.arg(2))?,
    "memccpy" => c.copy_through(c.arg(0), c.arg(1), c.arg(2) as u8, c.arg(3))?,
    "memset" => c.fill(c.arg(0), c.arg(1) as u8, c.arg(2))?,
    "bzero explicit_bzero" => c.fill(c.arg(0), 0, c.arg(1))?,
    "memcmp bcmp" => difference(c.bytes(c.arg(0), c.arg(2))?, c.bytes(c.arg(1), c.arg(2))?),
    "memchr" => pointer(c.arg(0), c.search(c.arg(0), c.arg(2), |page| memchr(c.arg(1) as u8, page))?),
    "rawmemchr" => pointer(c.arg(0), c.search(c.arg(0), UNLIMITED, |page| memchr(c.arg(1) as u8, page))?),
    "memrchr" => found(c.arg(0), memrchr(c.arg(1) as u8, c.bytes(c.arg(0), c.arg(2))?)),
    "memmem" => found(c.arg(0), memmem::find(c.bytes(c.arg(0), c.arg(1))?, c.bytes(c.arg(2), c.arg(3))?)),
    "strlen" => c.length(c.arg(0))?,
    "strnlen" => c.length_within(c.arg(0), c.arg(1))?,
    "strcpy" => c.copy(c.arg(0), c.arg(1), c.length(c.arg(1))? + 1)?,
    "stpcpy" => c.append(c.arg(0), c.arg(1), UNLIMITED)?,
    "strncpy" => c.copy_padded(c.arg(0), c.arg(1), c.arg(2)).map(|_| c.arg(0))?,
    "stpncpy" => c.copy_padded(c.arg(0), c.arg(1), c.arg(2))?,
    "strcat" => c.append(c.arg(0) + c.length(c.arg(0))?, c.arg(1), UNLIMITED).map(|_| c.arg(0))?,
    "strncat" => c.append(c.arg(0) + c.length(c.arg(0))?, c.arg(1), c.arg(2)).map(|_| c.arg(0))?,
    "strxfrm" => c.transform(c.arg(0), c.arg(1), c.arg(2))?,
    "strcmp strcoll" => c.compare(UNLIMITED)?,
    "strncmp" => c.compare(c.arg(2))?,
    "strcasecmp" => c.compare_folded(UNLIMITED)?,
    "strncasecmp" => c.compare_folded(c.arg(2))?,
    "strchr index" => c.find_byte().map(|(address, is_found)| if is_found { address } else { 0 })?,
    "strchrnul" => c.find_byte()?.0,
    "strrchr rindex" => found(c.arg(0), memrchr(c.arg(1) as u8, c.bytes(c.arg(0), c.length(c.arg(0))? + 1)?)),
    "strstr" => c.find_string(c.arg(0), c.string(c.arg(1))?)?,
    "strcasestr" => found(c.arg(0), memmem::find(&c.string(c.arg(0))?.to_ascii_lowercase(), &c.string(c.arg(1))?.to_ascii_lowercase())),
    "strspn" => c.span(c.arg(0), c.arg(1), true)?,
    "strcspn" => c.span(c.arg(0), c.arg(1), false)?,
    "strpbrk" => c.before_end(c.arg(0) + c.span(c.arg(0), c.arg(1), false)?)?,
    "strtok" => c.next_token()?,
    "strtok_r __strtok_r" => c.next_token_reentrant()?,
    "strsep" => c.separate()?,
    "strdup __strdup" => c.duplicate(c.arg(0), UNLIMITED)?,
    "strndup" => c.duplicate(c.arg(0), c.arg(1))?,
];

fn pointer(start: u32, offset: Option<u32>) -> u32 {
    offset.map_or(0, |offset| start + offset)
}

fn found(start: u32, offset: Option<usize>) -> u32 {
    pointer(start, offset.map(|offset| offset as u32))
}

/// The difference of the first two bytes that are unequal, or 0.
#[inline]
fn difference(left: &[u8], right: &[u8]) -> i32 {
    // Comparing a block at a time lets the host's own `memcmp` pass over what is equal.
    const BLOCK: usize = 256;
    let blocks = left.chunks(BLOCK).zip(right.chunks(BLOCK));
    let unequal = blocks.filter(|(left, right)| left != right).flat_map(|(left, right)| left.iter().zip(right));
    unequal.map(|(left, right)| i32::from(*left) - i32::from(*right)).find(|difference| *difference != 0).unwrap_or(0)
}

impl Call<'_, '_> {
    #[inline]
    pub fn fill(&mut self, dest: u32, byte: u8, size: u32) -> Result<u32, Stop> {
        self.writable(dest, size)?.fill(byte);
        Ok(dest)
    }

    fn copy_through(&mut self, dest: u32, source: u32, last: u8, most: u32) -> Result<u32, Stop> {
        let size = self.search(source, most, |page| memchr(last, page))?.map(|position| position + 1);
        Ok(pointer(self.copy(dest, source, size.unwrap_or(most))?, size))
    }

    /// Copies at most `most` bytes of a string, and then a NUL, whose address it gives.
    pub fn append(&mut self, dest: u32, source: u32, most: u32) -> Result<u32, Stop> {
        let length = self.length_within(source, most)?;
        let end = self.copy(dest, source, length)?.wrapping_add(length);
        self.fill(end, 0, 1)
    }

    pub fn copy_padded(&mut self, dest: u32, source: u32, size: u32) -> Result<u32, Stop> {
        let length = self.length_within(source, size)?;
        let end = self.copy(dest, source, length)?.wrapping_add(length);
        self.fill(end, 0, size - length)
    }

    fn transform(&mut self, dest: u32, source: u32, size: u32) -> Result<u32, Stop> {
        let length = self.length(source)?;
        self.copy(dest, source, size.min(length + 1)).map(|_| length)
    }

    fn duplicate(&mut self, source: u32, most: u32) -> Result<u32, Stop> {
        match self.allocate(self.length_within(source, most)? + 1)? {
            0 => Ok(0),
            copy => self.append(copy, source, most).map(|_| copy),
        }
    }

    /// Compares the strings that are the first two arguments.
    #[inline]
    fn compare(&self, most: u32) -> Result<i32, Stop> {
        /// Most strings differ or end this soon, and then a plain loop is quickest.
        const FIRST_LOOK: u32 = 16;
        let (mut passed, mut step) = (0, FIRST_LOOK);
        while passed < most {
            let left = self.page(self.arg(0).wrapping_add(passed), step.min(most - passed))?;
            let right = self.page(self.arg(1).wrapping_add(passed), left.len() as u32)?;
            if step == FIRST_LOOK {
                if let Some((left, right)) = left.iter().zip(right).find(|(left, right)| left != right || **left == 0) {
                    return Ok(i32::from(*left) - i32::from(*right));
                }
            } else {
                let end = memchr(0, right);
                let size = end.map_or(right.len(), |end| end + 1);
                let difference = difference(&left[..size], &right[..size]);
                if difference != 0 || end.is_some() {
                    return Ok(difference);
                }
            }
            (passed, step) = (passed + right.len() as u32, UNLIMITED);
        }
        Ok(0)
    }

    fn compare_folded(&self, most: u32) -> Result<i32, Stop> {
        for offset in 0..most {
            let byte = |position| {
                Ok::<_, Stop>(self.bytes(self.arg(position).wrapping_add(offset), 1)?[0].to_ascii_lowercase())
            };
            let (left, right) = (byte(0)?, byte(1)?);
            if left != right || left == 0 {
                return Ok(i32::from(left) - i32::from(right));
            }
        }
        Ok(0)
    }

    /// The address of the wanted byte or else of the string's end, and whether it is the wanted byte.
    fn find_byte(&self) -> Result<(u32, bool), Stop> {
        let (start, wanted) = (self.arg(0), self.arg(1) as u8);
        let address = pointer(start, self.search(start, UNLIMITED, |page| memchr2(wanted, 0, page))?);
        Ok((address, self.bytes(address, 1)? == [wanted]))
    }

    /// Measures the string only as far as is needed, so that a loop over its matches takes linear time.
    fn find_string(&self, start: u32, wanted: &[u8]) -> Result<u32, Stop> {
        let mut most = 256 + wanted.len() as u32;
        loop {
            let length = self.length_within(start, most)?;
            let position = memmem::find(self.bytes(start, length)?, wanted);
            if position.is_some() || length < most {
                return Ok(found(start, position));
            }
            most = most.saturating_mul(4);
        }
    }

    /// How many bytes at `start` are all in the string `set`, or all outside it.
    fn span(&self, start: u32, set: u32, is_inside: bool) -> Result<u32, Stop> {
        let mut stops = [is_inside; 256];
        self.string(set)?.iter().for_each(|&byte| stops[usize::from(byte)] = !is_inside);
        stops[0] = true;
        Ok(self.search(start, UNLIMITED, |page| page.iter().position(|&byte| stops[usize::from(byte)]))?.unwrap_or(0))
    }

    /// `address`, or a null pointer if a string ends there.
    fn before_end(&self, address: u32) -> Result<u32, Stop> {
        Ok(if self.bytes(address, 1)? == [0] { 0 } else { address })
    }

    /// Ends the text at `start` at its first delimiter. Gives where that was, and whether there was one.
    fn cut(&mut self, start: u32, delimiters: u32) -> Result<(u32, bool), Stop> {
        let end = start + self.span(start, delimiters, false)?;
        let has_delimiter = self.before_end(end)? != 0;
        self.fill(end, 0, has_delimiter.into()).map(|end| (end, has_delimiter))
    }

    /// The next token of the first argument, or else of `rest`, and where to go on after it.
    fn token(&mut self, rest: u32) -> Result<(u32, u32), Stop> {
        let from = if self.arg(0) == 0 { rest } else { self.arg(0) };
        let start = from + self.span(from, self.arg(1), true)?;
        let token = self.before_end(start)?;
        let (end, has_delimiter) = self.cut(start, self.arg(1))?;
        Ok((token, end + u32::from(has_delimiter)))
    }

    fn next_token(&mut self) -> Result<u32, Stop> {
        let (token, rest) = self.token(self.machine.services.library.next_token)?;
        self.machine.services.library.next_token = rest;
        Ok(token)
    }

    fn next_token_reentrant(&mut self) -> Result<u32, Stop> {
        let (token, rest) = self.token(self.word(self.arg(2))?)?;
        self.store_word(self.arg(2), rest).map(|()| token)
    }

    fn separate(&mut self) -> Result<u32, Stop> {
        let start = self.word(self.arg(0))?;
        if start != 0 {
            let (end, has_delimiter) = self.cut(start, self.arg(1))?;
            self.store_word(self.arg(0), if has_delimiter { end + 1 } else { 0 })?;
        }
        Ok(start)
    }
}
