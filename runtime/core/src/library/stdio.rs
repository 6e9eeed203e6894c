//! `stdio.h`, apart from formats.

use std::io::SeekFrom;

use super::call::{Call, EOF, Errno, Function};
use super::streams::{AT_END, FAILED, Open};
use super::string::error_text;
use crate::stop::Stop;

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "putchar putchar_unlocked" => c.standard(1).and_then(|open| c.put_byte(open, c.arg(0) as u8))?,
    "fputc putc _IO_putc fputc_unlocked putc_unlocked" => c.file(c.arg(1)).and_then(|open| c.put_byte(open, c.arg(0) as u8))?,
    "__overflow" => c.file(c.arg(0)).and_then(|open| c.put_byte(open, c.arg(1) as u8))?,
    "puts" => c.put_line()?,
    "fputs fputs_unlocked" => c.file(c.arg(1)).and_then(|open| c.put(open, c.arg(0), c.length(c.arg(0))?, b""))?.min(0) | 1,
    "fwrite fwrite_unlocked" => c.put_items()?,
    "perror" => c.put_error()?,
    "getchar getchar_unlocked" => c.standard(0).and_then(|open| c.read(open))?.map_or(EOF, i32::from),
    "fgetc getc _IO_getc fgetc_unlocked getc_unlocked __uflow" => c.file(c.arg(0)).and_then(|open| c.read(open))?.map_or(EOF, i32::from),
    "ungetc" => c.file(c.arg(1)).and_then(|open| c.unget(open, c.signed(0)))?,
    "fgets fgets_unlocked" => c.file(c.arg(2)).and_then(|open| c.get_string(open, c.arg(0), c.signed(1)))?,
    "__fgets_chk" => c.file(c.arg(3)).and_then(|open| c.get_string(open, c.arg(0), c.signed(2)))?,
    "gets" => c.get_bare_line()?,
    "getline" => c.file(c.arg(2)).and_then(|open| c.get_delimited(open, b'\n'))?,
    "getdelim __getdelim" => c.file(c.arg(3)).and_then(|open| c.get_delimited(open, c.arg(2) as u8))?,
    "fread fread_unlocked" => c.get_items()?,
    "fopen fopen64" => c.open(c.arg(0), c.arg(1), None)?,
    "freopen freopen64" => c.file(c.arg(2)).and_then(|open| c.open(c.arg(0), c.arg(1), Some(open)))?,
    "fclose" => c.file(c.arg(0)).and_then(|open| c.close(open))?,
    "fflush fflush_unlocked" => {
        let result = if c.arg(0) == 0 { c.flush_all() } else { c.file(c.arg(0)).and_then(|open| c.flush(open)) }?;
        c.machine.host.output.flush().map(|()| result)?
    },
    "feof" => i32::from(c.file(c.arg(0)).and_then(|open| c.has_flag(open, AT_END))?),
    "ferror" => i32::from(c.file(c.arg(0)).and_then(|open| c.has_flag(open, FAILED))?),
    "clearerr" => c.file(c.arg(0)).and_then(|open| c.set_flags(open, AT_END | FAILED, false))?,
    "fileno" => c.file(c.arg(0)).map(|open| c.stream(open).descriptor)?,
    "fseek fseeko" => c.move_to(c.signed(1), c.arg(2))?,
    "fsetpos" => c.move_to(c.word(c.arg(1))? as i32, 0)?,
    "rewind" => c.move_to(0, 0).and_then(|_| c.file(c.arg(0))).and_then(|open| c.set_flags(open, FAILED, false))?,
    "ftell ftello" => c.file(c.arg(0)).and_then(|open| c.tell(open))? as i32,
    "fgetpos" => {
        let position = c.file(c.arg(0)).and_then(|open| c.tell(open))? as i32;
        c.store_word(c.arg(1), position as u32).map(|()| position.min(0))?
    },
    // Output is buffered only where that cannot be seen: a terminal gets each write at once.
    "setvbuf setbuf setlinebuf" => c.file(c.arg(0)).map(|_| 0)?,
    "remove unlink" => c.rename(None)?,
    "rename" => c.rename(Some(c.arg(1)))?,
];

impl Call<'_, '_> {
    #[inline]
    fn put_byte(&mut self, open: Open, byte: u8) -> Result<i32, Stop> {
        Ok(if self.write(open, &[byte])? { byte.into() } else { EOF })
    }

    /// Writes `size` bytes of the program's memory and then `ending`. Gives their count, or `EOF`.
    fn put(&mut self, open: Open, address: u32, size: u32, ending: &[u8]) -> Result<i32, Stop> {
        let mut text = std::mem::take(&mut self.machine.services.library.text);
        text.clear();
        text.extend(self.bytes(address, size)?);
        text.extend(ending);
        let count = if self.write(open, &text)? { text.len() as i32 } else { EOF };
        self.machine.services.library.text = text;
        Ok(count)
    }

    fn put_line(&mut self) -> Result<i32, Stop> {
        let open = self.standard(1)?;
        self.put(open, self.arg(0), self.length(self.arg(0))?, b"\n")
    }

    fn put_items(&mut self) -> Result<u32, Stop> {
        let open = self.file(self.arg(3))?;
        let count = self.put(open, self.arg(0), self.arg(1).saturating_mul(self.arg(2)), b"")?;
        Ok(if count > 0 { self.arg(2) } else { 0 })
    }

    fn put_error(&mut self) -> Result<(), Stop> {
        let (open, length) = (self.standard(2)?, if self.arg(0) == 0 { 0 } else { self.length(self.arg(0))? });
        let ending =
            format!("{}{}\n", if length > 0 { ": " } else { "" }, error_text(self.word(self.variables())? as i32));
        self.put(open, self.arg(0), length, ending.as_bytes()).map(|_| ())
    }

    fn unget(&mut self, open: Open, byte: i32) -> Result<i32, Stop> {
        if byte == EOF {
            return Ok(EOF);
        }
        self.push_back(open, byte as u8);
        self.set_flags(open, AT_END, false).map(|()| byte & 0xff)
    }

    /// Reads at most `most` bytes into the program's memory, stopping after `last`. Gives their count.
    fn get(&mut self, open: Open, buffer: u32, most: u32, last: Option<u8>) -> Result<u32, Stop> {
        let (mut piece, mut count, mut is_done) = ([0; 256], 0, false);
        while !is_done && count < most {
            let mut length = 0;
            while !is_done && length < piece.len().min((most - count) as usize) {
                let byte = self.read(open)?;
                is_done = byte.is_none() || byte == last;
                piece[length] = byte.unwrap_or(0);
                length += usize::from(byte.is_some());
            }
            self.store(buffer.wrapping_add(count), &piece[..length])?;
            count += length as u32;
        }
        Ok(count)
    }

    fn get_string(&mut self, open: Open, buffer: u32, size: i32) -> Result<u32, Stop> {
        let count = self.get(open, buffer, size.max(1) as u32 - 1, Some(b'\n'))?;
        if count == 0 && size != 1 {
            return Ok(0);
        }
        self.fill(buffer.wrapping_add(count), 0, 1).map(|_| buffer)
    }

    fn get_bare_line(&mut self) -> Result<u32, Stop> {
        let (open, buffer) = (self.standard(0)?, self.arg(0));
        let end = buffer.wrapping_add(self.get(open, buffer, u32::MAX, Some(b'\n'))?);
        if end == buffer {
            return Ok(0);
        }
        let has_newline = self.bytes(end - 1, 1)? == b"\n";
        self.fill(end - u32::from(has_newline), 0, 1).map(|_| buffer)
    }

    /// The first two arguments point to a buffer from `malloc`, which grows to fit, and to its size.
    fn get_delimited(&mut self, open: Open, last: u8) -> Result<i32, Stop> {
        /// The size of glibc's first buffer.
        const FIRST_SIZE: u32 = 120;
        let (mut buffer, mut length) = (self.word(self.arg(0))?, 0);
        let mut size = if buffer == 0 { 0 } else { self.word(self.arg(1))? };
        loop {
            if size < length + 2 {
                size = size.saturating_mul(2).max(FIRST_SIZE);
                buffer = self.reallocate(buffer, size)?;
                if buffer == 0 {
                    return Ok(EOF);
                }
                self.store_word(self.arg(0), buffer)?;
                self.store_word(self.arg(1), size)?;
            }
            length += self.get(open, buffer.wrapping_add(length), size - length - 1, Some(last))?;
            if length + 1 < size || self.bytes(buffer + length - 1, 1)? == [last] {
                return self
                    .fill(buffer.wrapping_add(length), 0, 1)
                    .map(|_| if length == 0 { EOF } else { length as i32 });
            }
        }
    }

    fn get_items(&mut self) -> Result<u32, Stop> {
        let (open, size) = (self.file(self.arg(3))?, self.arg(1));
        Ok(self.get(open, self.arg(0), size.saturating_mul(self.arg(2)), None)?.checked_div(size).unwrap_or(0))
    }

    /// Seeks in the stream that is the first argument.
    fn move_to(&mut self, offset: i32, whence: u32) -> Result<i32, Stop> {
        let open = self.file(self.arg(0))?;
        let to = match whence {
            0 if offset >= 0 => SeekFrom::Start(offset as u64),
            1 => SeekFrom::Current(offset.into()),
            2 => SeekFrom::End(offset.into()),
            _ => return self.fail(Errno::Invalid, -1),
        };
        if self.seek(open, to)? < 0 { Ok(-1) } else { self.set_flags(open, AT_END, false).map(|()| 0) }
    }

    /// Gives the file that the first argument names another name, or with `None` removes it.
    fn rename(&mut self, new: Option<u32>) -> Result<i32, Stop> {
        let (old, new) =
            (self.string(self.arg(0))?.to_vec(), new.map(|new| self.string(new).map(<[u8]>::to_vec)).transpose()?);
        if self.machine.host.rename(&old, new.as_deref())? { Ok(0) } else { self.fail(Errno::NoSuchFile, -1) }
    }
}
