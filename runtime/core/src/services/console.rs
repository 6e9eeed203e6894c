//! Printing, and each simulator's way of reading.

use super::{A0, A1, F0, F12, V0, numbers};
use crate::dialect::{Language, Reader};
use crate::host::{Key, Moment};
use crate::machine::Machine;
use crate::stop::{Fault, Stop};

/// Bounds the memory that one endless line can take. The rest of such a line is dropped.
const LONGEST_LINE: usize = 16 << 20;
/// How many milliseconds pass between looks for a game's key.
const KEY_INTERVAL: u32 = 8;

fn bad_input(expected: &'static str, found: &[u8]) -> Stop {
    Fault::BadInput { expected, found: String::from_utf8_lossy(&found[..found.len().min(60)]).into_owned() }.into()
}

impl Machine<'_> {
    pub(super) fn print(&mut self, text: impl AsRef<[u8]>) -> Result<(), Stop> {
        self.host.output.write(text.as_ref())
    }

    #[inline]
    pub fn print_int(&mut self, value: u32) -> Result<(), Stop> {
        let (digits, length) = numbers::decimal(value as i32);
        self.host.output.write_short(&digits, length)
    }

    #[inline]
    pub fn print_char(&mut self, value: u32) -> Result<(), Stop> {
        self.host.output.write(&[value as u8])
    }

    #[inline]
    pub fn print_string(&mut self, address: u32) -> Result<(), Stop> {
        if let Ok(Ok(start)) = self.memory.bytes(address, 16).map(<&[u8; 16]>::try_from)
            && let Some(length) = start.iter().position(|&byte| byte == 0)
        {
            return self.host.output.write_short(start, length);
        }
        let (bytes, fault) = self.memory.string(address);
        self.host.output.write(bytes)?;
        fault.map_or(Ok(()), |fault| Err(fault.into()))
    }

    pub(super) fn print_float(&mut self) -> Result<(), Stop> {
        let value = f32::from_bits(self.memory.get(F12));
        self.print(if self.rules.prints_reals_as == Language::Java {
            numbers::java_float(value)
        } else {
            numbers::c_float(value)
        })
    }

    pub(super) fn print_double(&mut self) -> Result<(), Stop> {
        let value = f64::from_bits(self.memory.get_long(F12));
        self.print(if self.rules.prints_reals_as == Language::Java {
            numbers::java_double(value)
        } else {
            numbers::c_double(value)
        })
    }

    pub(super) fn next_byte(&mut self) -> Result<Option<u8>, Stop> {
        if self.services.input.bytes.is_empty() {
            self.present(Moment::Waiting(None));
        }
        self.services.input.next_byte(&mut self.host)
    }

    /// Takes bytes up to and including the first that `is_last` accepts, or to the end of input.
    fn take_through(&mut self, mut is_last: impl FnMut(u8) -> bool) -> Result<Vec<u8>, Stop> {
        let mut taken = Vec::new();
        while let Some(byte) = self.next_byte()? {
            if taken.len() < LONGEST_LINE {
                taken.push(byte);
            }
            if is_last(byte) {
                break;
            }
        }
        Ok(taken)
    }

    /// A line without its ending, as Java reads one; `None` at the end of input.
    pub(super) fn java_line(&mut self) -> Result<Option<Vec<u8>>, Stop> {
        let mut line = self.take_through(|byte| byte == b'\n' || byte == b'\r')?;
        if line.is_empty() {
            return Ok(None);
        }
        self.services.input.after_return = line.pop_if(|last| matches!(last, b'\n' | b'\r')) == Some(b'\r');
        Ok(Some(line))
    }

    fn required_line(&mut self) -> Result<Vec<u8>, Stop> {
        self.java_line()?.ok_or(Fault::EndOfInput.into())
    }

    /// How the next read goes. Past the end of the input, that may be another dialect's way.
    fn reader(&mut self) -> Result<Reader, Stop> {
        if self.services.input.reads_past_end >= self.rules.forgiven_reads {
            return Ok(self.rules.reader);
        }
        let next = self.next_byte()?;
        let input = &mut self.services.input;
        next.into_iter().for_each(|byte| input.bytes.push_front(byte));
        input.reads_past_end += u32::from(next.is_none());
        Ok(if next.is_none() { Reader::Stream } else { self.rules.reader })
    }

    fn c_line(&mut self) -> Result<Vec<u8>, Stop> {
        self.take_through(|byte| byte == b'\n')
    }

    /// The next run of bytes that are not blank, and takes the blank after it. It is empty at the end of input.
    fn word(&mut self) -> Result<String, Stop> {
        let mut has_begun = false;
        let taken = self.take_through(|byte| {
            has_begun |= !byte.is_ascii_whitespace();
            has_begun && byte.is_ascii_whitespace()
        })?;
        Ok(String::from_utf8_lossy(taken.trim_ascii()).into_owned())
    }

    fn int_from_words(&mut self) -> Result<i32, Stop> {
        loop {
            let word = self.word()?;
            match word.parse::<i128>() {
                _ if word.is_empty() => return Ok(0),
                Ok(number) if i128::from(number as i32) == number => return Ok(number as i32),
                Ok(number) => self.print(format!(
                    "[mipsy] bad input (too big to fit in 32 bits)\n\
                     [mipsy] if you want the value to be truncated to 32 bits, try {}\n[mipsy] try again: ",
                    number as i32
                ))?,
                Err(_) => self.print("[mipsy] bad input (expected int), try again: ")?,
            }
        }
    }

    fn char_from_words(&mut self) -> Result<u32, Stop> {
        loop {
            match self.word()?.chars().take(2).collect::<Vec<char>>()[..] {
                [] => return Ok(0),
                [only] => return Ok(u32::from(only) & 0xff),
                _ => self.print("[mipsy] bad input (expected character), try again: ")?,
            }
        }
    }

    pub(super) fn read_int(&mut self) -> Result<(), Stop> {
        let value = match self.reader()? {
            Reader::Lines => {
                let line = self.required_line()?;
                numbers::parse_java_int(&line).ok_or_else(|| bad_input("one 32-bit integer", &line))?
            }
            Reader::Stream => numbers::parse_c_int(&self.c_line()?),
            Reader::Words => self.int_from_words()?,
        };
        self.memory.set(V0, value as u32);
        Ok(())
    }

    /// Reads a real number, as a single and as a double. Each is rounded from the text directly.
    fn read_real(&mut self) -> Result<(f32, f64), Stop> {
        if self.reader()? == Reader::Lines {
            let line = self.required_line()?;
            return numbers::parse_java_real(&line).ok_or_else(|| bad_input("a number", &line));
        }
        let value = numbers::parse_c_real(&self.c_line()?);
        Ok((value as f32, value))
    }

    pub(super) fn read_float(&mut self) -> Result<(), Stop> {
        let (value, _) = self.read_real()?;
        self.memory.set(F0, value.to_bits());
        Ok(())
    }

    pub(super) fn read_double(&mut self) -> Result<(), Stop> {
        let (_, value) = self.read_real()?;
        self.memory.set_long(F0, value.to_bits());
        Ok(())
    }

    /// The next key, if a person is playing a game with the keyboard. MARS's window gives that without waiting for Enter.
    fn game_key(&mut self) -> Result<Option<u8>, Stop> {
        while self.program.layout.display.is_some()
            && self.program.settings.is_sliced
            && self.services.input.bytes.is_empty()
        {
            match self.host.poll_key()? {
                Key::FromInput => break,
                Key::Typed(key) => return Ok(Some(key)),
                Key::NotYet => self.sleep(KEY_INTERVAL)?,
            }
        }
        Ok(None)
    }

    pub(super) fn read_char(&mut self) -> Result<(), Stop> {
        if let Some(key) = self.game_key()? {
            self.memory.set(V0, key.into());
            return Ok(());
        }
        let value = match self.reader()? {
            Reader::Lines => {
                self.required_line()?.first().copied().ok_or_else(|| bad_input("a character", b""))?.into()
            }
            Reader::Stream => self.next_byte()?.unwrap_or(b'\n') as i8 as u32,
            Reader::Words => self.char_from_words()?,
        };
        self.memory.set(V0, value);
        Ok(())
    }

    pub(super) fn read_string(&mut self) -> Result<(), Stop> {
        let (buffer, size) = (self.memory.get(A0), self.memory.get(A1) as i32);
        self.check_buffer(buffer, size)?;
        let line = match self.reader()? {
            Reader::Lines => [self.required_line()?, vec![b'\n']].concat(),
            Reader::Words => self.c_line()?,
            Reader::Stream if size <= 1 => Vec::new(),
            Reader::Stream => {
                let mut room = size - 1;
                self.take_through(|byte| {
                    room -= 1;
                    room == 0 || byte == b'\n'
                })?
            }
        };
        self.deliver_string(buffer, size, line)
    }

    /// Stores as much of `text` as fits in `size` bytes with its NUL.
    pub(super) fn deliver_string(&mut self, buffer: u32, size: i32, mut text: Vec<u8>) -> Result<(), Stop> {
        if size < 1 {
            return Ok(());
        }
        text.truncate(size as usize - 1);
        text.push(0);
        self.deliver(buffer, &text)
    }
}
