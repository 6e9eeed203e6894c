//! `stdio.h`, apart from formats.

use super::call::{Call, EOF, Errno, FILE_NAME_OFFSET, Function};
use super::errors::error_text;
use super::streams::{AT_END, FAILED, Open};
use crate::host::flags::seek_from;
use crate::library_state::Buffering;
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
    "gets" => c.get_bare_line()?,
    "getline" => c.file(c.arg(2)).and_then(|open| c.get_delimited(open, b'\n'))?,
    "getdelim __getdelim" => c.file(c.arg(3)).and_then(|open| c.get_delimited(open, c.arg(2) as u8))?,
    "fread fread_unlocked" => c.file(c.arg(3)).and_then(|open| c.get_items(open, c.arg(1), c.arg(2)))?,
    "fopen fopen64" => c.open(c.arg(0), c.arg(1), None)?,
    "freopen freopen64" => c.file(c.arg(2)).and_then(|open| c.open(c.arg(0), c.arg(1), Some(open)))?,
    "fdopen" => c.adopt(c.arg(0), c.arg(1))?,
    "tmpfile tmpfile64" => c.open_temporary()?,
    "tmpnam" => c.temporary_name()?,
    "fclose" => c.file(c.arg(0)).and_then(|open| c.close(open))?,
    "fflush fflush_unlocked" => {
        let result = if c.arg(0) == 0 { c.flush_all() } else { c.file(c.arg(0)).and_then(|open| c.flush(open)) }?;
        c.machine.host.output.flush().map(|()| result)?
    },
    "feof feof_unlocked" => i32::from(c.file(c.arg(0)).and_then(|open| c.has_flag(open, AT_END))?),
    "ferror ferror_unlocked" => i32::from(c.file(c.arg(0)).and_then(|open| c.has_flag(open, FAILED))?),
    "clearerr clearerr_unlocked" => c.file(c.arg(0)).and_then(|open| c.set_flags(open, AT_END | FAILED, false))?,
    "fileno fileno_unlocked" => c.file(c.arg(0)).map(|open| c.stream(open).descriptor)?,
    "fseek fseeko" => c.move_to(c.signed(1).into(), c.arg(2))?,
    "fsetpos" => c.move_to(c.word(c.arg(1))?.into(), 0)?,
    "fsetpos64" => c.move_to(c.machine.memory.number(c.arg(1), 8)? as i64, 0)?,
    "rewind" => c.move_to(0, 0).and_then(|_| c.file(c.arg(0))).and_then(|open| c.set_flags(open, FAILED, false))?,
    "ftell ftello" => c.file(c.arg(0)).and_then(|open| c.tell(open)).and_then(|position| c.narrow_position(position))?,
    "ftello64 __ftello64" => c.file(c.arg(0)).and_then(|open| c.tell(open))?,
    "fgetpos" => c.store_position(4)?,
    "fgetpos64" => c.store_position(8)?,
    "setvbuf" => match [Buffering::Full, Buffering::Lines, Buffering::None].get(c.arg(2) as usize) {
        Some(buffering) => c.set_buffering(*buffering)?,
        None => EOF,
    },
    "setbuf setbuffer" => c.set_buffering(if c.arg(1) == 0 { Buffering::None } else { Buffering::Full })?,
    "setlinebuf" => c.set_buffering(Buffering::Lines)?,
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
        let mut piece = [0; 512];
        let mut count = 0;
        while count < most
            && let Some(first) = self.read(open)?
        {
            piece[0] = first;
            let room = if Some(first) == last { 1 } else { piece.len().min((most - count) as usize) };
            let length = 1 + self.read_buffered(open, &mut piece[1..room], last);
            self.store(buffer.wrapping_add(count), &piece[..length])?;
            count += length as u32;
            if Some(piece[length - 1]) == last {
                break;
            }
        }
        Ok(count)
    }

    pub fn get_string(&mut self, open: Open, buffer: u32, size: i32) -> Result<u32, Stop> {
        let count = self.get(open, buffer, size.max(1) as u32 - 1, Some(b'\n'))?;
        if count == 0 && size != 1 {
            return Ok(0);
        }
        self.fill(buffer.wrapping_add(count), 0, 1).map(|_| buffer)
    }

    pub fn get_bare_line(&mut self) -> Result<u32, Stop> {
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

    /// Reads `count` items of `size` bytes to the first argument, and says how many there were.
    pub fn get_items(&mut self, open: Open, size: u32, count: u32) -> Result<u32, Stop> {
        Ok(self.get(open, self.arg(0), size.saturating_mul(count), None)?.checked_div(size).unwrap_or(0))
    }

    /// Seeks in the stream that is the first argument.
    pub fn move_to(&mut self, offset: i64, whence: u32) -> Result<i32, Stop> {
        let open = self.file(self.arg(0))?;
        let Some(to) = seek_from(offset, whence) else { return self.fail(Errno::INVALID, -1) };
        if self.seek(open, to)? < 0 { Ok(-1) } else { self.set_flags(open, AT_END, false).map(|()| 0) }
    }

    fn store_position(&mut self, size: usize) -> Result<i32, Stop> {
        let position = self.file(self.arg(0)).and_then(|open| self.tell(open))?;
        self.store_number(self.arg(1), position as u64, size).map(|()| position.min(0) as i32)
    }

    /// Standard output takes no notice. It is buffered only where that cannot be seen: a terminal gets each write at once.
    fn set_buffering(&mut self, buffering: Buffering) -> Result<i32, Stop> {
        let open = self.file(self.arg(0))?;
        self.stream(open).buffering = buffering;
        self.flush(open)
    }

    /// The name is in the working folder, since that is the one place that `--files` always allows.
    fn temporary_name(&mut self) -> Result<u32, Stop> {
        let dest = if self.arg(0) == 0 { self.variables() + FILE_NAME_OFFSET } else { self.arg(0) };
        let name = format!("file{}", self.random_letters()?);
        self.store_string(dest, name.as_bytes()).map(|()| dest)
    }

    /// Gives the file that the first argument names another name, or with `None` removes it.
    fn rename(&mut self, new: Option<u32>) -> Result<i32, Stop> {
        let old = self.string(self.arg(0))?.to_vec();
        let new = new.map(|new| self.string(new).map(<[u8]>::to_vec)).transpose()?;
        let result = self.machine.host.rename(&old, new.as_deref())?;
        self.or_minus_one(result.map(|()| 0))
    }
}
