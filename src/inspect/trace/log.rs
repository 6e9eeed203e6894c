//! Logs of writes, as the test bench of a student's processor prints them.
//!
//! ```text
//! @00003000: $ 8 <= 00000005
//! @00003010: *00000008 <= 00000005
//! ```

use std::collections::VecDeque;
use std::fmt;

use mipsc_core::machine::Machine;
use regex_lite::Regex;

use super::Record;

/// Benches put the time or a `#` first, pad as they please, and print `x` or `z` for a digit that has no value.
const PATTERN: &str = r"(?i)@\s*(?:0x)?([0-9a-fxz]{1,8})\s*:\s*(?:\$\s*([0-9]{1,2}|[xz]+)|\*\s*(?:0x)?([0-9a-fxz]{1,8}))\s*<=\s*(?:0x)?([0-9a-fxz]{1,8})\b";

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Target {
    Register(u32),
    Memory(u32),
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Write {
    pub pc: u32,
    pub target: Target,
    pub value: u32,
}

impl fmt::Display for Write {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.target {
            Target::Register(number) => write!(out, "@{:08x}: ${number:2} <= {:08x}", self.pc, self.value),
            Target::Memory(address) => write!(out, "@{:08x}: *{address:08x} <= {:08x}", self.pc, self.value),
        }
    }
}

/// What an instruction wrote to the general registers, and then each word of memory that it stored into.
pub(super) fn writes_of(machine: &Machine, record: &Record) -> impl Iterator<Item = Write> {
    let memory = &machine.memory;
    let registers = record.effects.writes.iter().filter(|register| register.is_integer());
    let registers = registers.map(|register| (Target::Register(register.number()), memory.get(register)));
    let words = record.effects.stores().flat_map(|store| store.words());
    let words = words.filter_map(|address| Some((Target::Memory(address), memory.word(address).ok()?)));
    registers.chain(words).map(|(target, value)| Write { pc: record.pc, target, value })
}

/// One write of a log.
pub(super) struct Entry<'a> {
    pub line: usize,
    pub text: &'a str,
    /// There is none if any of its digits has no value.
    pub write: Option<Write>,
}

/// A pipeline may print a store before the write of an earlier instruction to a register, so the two kinds are kept apart.
#[derive(Default)]
pub struct Log<'a> {
    pub(super) registers: VecDeque<Entry<'a>>,
    pub(super) stores: VecDeque<Entry<'a>>,
}

impl<'a> Log<'a> {
    /// Lines that are not writes are passed over, and so are writes to `$0`. The error has the number of a line.
    pub fn parse(text: &'a str) -> Result<Log<'a>, (usize, String)> {
        let pattern = Regex::new(PATTERN).expect("the pattern is valid");
        let mut log = Log::default();
        for (whole, line) in
            mipsc_assemble::lines_of(text).zip(1..).filter(|(it, _)| it.contains('@') && it.contains("<="))
        {
            let mut found = pattern.captures_iter(whole).peekable();
            if found.peek().is_none() {
                return Err((line, "this is not a write such as `@00003000: $ 8 <= 00000005`".to_owned()));
            }
            for parts in found {
                let number = |group: usize, radix| u32::from_str_radix(parts.get(group)?.as_str(), radix).ok();
                let target = number(2, 10).map(Target::Register).or(number(3, 16).map(Target::Memory));
                let write = (|| Some(Write { pc: number(1, 16)?, target: target?, value: number(4, 16)? }))();
                let entry = Entry { line, text: &whole[parts.get(0).map_or(0..0, |all| all.range())], write };
                match parts.get(2) {
                    _ if target == Some(Target::Register(0)) => {}
                    Some(_) => log.registers.push_back(entry),
                    None => log.stores.push_back(entry),
                }
            }
        }
        Ok(log)
    }

    pub fn is_empty(&self) -> bool {
        self.registers.is_empty() && self.stores.is_empty()
    }

    /// The earliest write that is left.
    pub(super) fn first(&self) -> Option<&Entry<'a>> {
        self.registers.front().into_iter().chain(self.stores.front()).min_by_key(|entry| entry.line)
    }
}
