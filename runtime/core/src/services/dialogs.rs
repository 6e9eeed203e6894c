//! MARS's dialog boxes, on the terminal: the message is a line of output, the answer a line of
//! input, and the end of input is Cancel.

use super::{A0, A1, A2, F0, numbers};
use crate::machine::Machine;
use crate::stop::Stop;

const UNPARSABLE: i32 = -1;
const CANCELLED: i32 = -2;
const EMPTY: i32 = -3;
const TRUNCATED: i32 = -4;

impl Machine<'_> {
    pub(super) fn message(&mut self, print_value: fn(&mut Machine) -> Result<(), Stop>) -> Result<(), Stop> {
        self.print_string(self.memory.get(A0))?;
        print_value(self)?;
        self.print("\n")
    }

    pub(super) fn confirm_dialog(&mut self) -> Result<(), Stop> {
        self.message(|machine| machine.print(" [yes/no/cancel]"))?;
        let answer = match self.java_line()?.unwrap_or_default().trim_ascii().first() {
            Some(b'y' | b'Y' | b'0') => 0,
            Some(b'n' | b'N' | b'1') => 1,
            _ => 2,
        };
        self.memory.set(A0, answer);
        Ok(())
    }

    /// Prints the question, reads a line and sets the status in `$a1`. Gives the answer, or its type's
    /// default if there is none.
    fn ask<T: Default>(&mut self, parse: fn(&[u8]) -> Option<T>) -> Result<T, Stop> {
        self.message(|_| Ok(()))?;
        let answer = match self.java_line()? {
            None => Err(CANCELLED),
            Some(line) if line.is_empty() => Err(EMPTY),
            Some(line) => parse(&line).ok_or(UNPARSABLE),
        };
        self.memory.set(A1, *answer.as_ref().err().unwrap_or(&0) as u32);
        Ok(answer.unwrap_or_default())
    }

    pub(super) fn int_dialog(&mut self) -> Result<(), Stop> {
        self.ask(numbers::parse_java_int).map(|value| self.memory.set(A0, value as u32))
    }

    pub(super) fn float_dialog(&mut self) -> Result<(), Stop> {
        self.ask(numbers::parse_java_real).map(|(value, _)| self.memory.set(F0, value.to_bits()))
    }

    pub(super) fn double_dialog(&mut self) -> Result<(), Stop> {
        self.ask(numbers::parse_java_real).map(|(_, value)| self.memory.set_long(F0, value.to_bits()))
    }

    pub(super) fn string_dialog(&mut self) -> Result<(), Stop> {
        let (buffer, size) = (self.memory.get(A1), self.memory.get(A2) as i32);
        self.check_buffer(buffer, size)?;
        let mut text = self.ask(|line| Some(line.to_vec()))?;
        if text.is_empty() {
            return Ok(());
        }
        if text.len() as i64 >= size.into() {
            self.memory.set(A1, TRUNCATED as u32);
        }
        text.push(b'\n');
        self.deliver_string(buffer, size, text)
    }
}
