//! MARS's `dump`: a segment, written to a file.

use std::ffi::OsString;
use std::path::PathBuf;

use mipsc_core::isa;
use mipsc_core::machine::Machine;
use mipsc_core::memory::PAGE;
use mipsc_core::program::Program;

use super::display::{as_ascii, word_at};
use super::numbers::address_range;
use crate::cli::dropin::common::unsupported;
use crate::error::Error;
use crate::files;

/// Words with their addresses.
type Words = [(u32, u32)];
type Writer = fn(&Words, &Program) -> Vec<u8>;

const FORMATS: [(&str, Writer); 6] = [
    ("Binary", |words, _| words.iter().flat_map(|(_, word)| word.to_le_bytes()).collect()),
    ("HexText", |words, _| lines(words, |_, word| format!("{word:08x}"))),
    ("BinaryText", |words, _| lines(words, |_, word| format!("{word:032b}"))),
    ("AsciiText", |words, _| lines(words, |_, word| as_ascii(word))),
    ("HEX", |words, _| {
        [lines(words, |address, word| intel_record(address - words[0].0, word)), b":00000001FF\n".to_vec()].concat()
    }),
    ("SegmentWindow", window),
];

pub struct Dump {
    segment: String,
    writer: Writer,
    path: PathBuf,
}

fn lines(words: &Words, line: impl Fn(u32, u32) -> String) -> Vec<u8> {
    words.iter().flat_map(|&(address, word)| (line(address, word) + "\n").into_bytes()).collect()
}

fn intel_record(offset: u32, word: u32) -> String {
    let sum = (offset as u16).to_be_bytes().into_iter().chain(word.to_be_bytes()).fold(4u8, u8::wrapping_add);
    format!(":04{:04X}00{word:08X}{:02X}", offset as u16, sum.wrapping_neg())
}

fn window(words: &Words, program: &Program) -> Vec<u8> {
    if program.index_of(words[0].0).is_none() {
        let row = |row: &Words| {
            format!(
                "{:#010x}    {}\n",
                row[0].0,
                row.iter().map(|(_, word)| format!("{word:#010x} ")).collect::<String>()
            )
        };
        return words.chunks(8).map(row).collect::<String>().into_bytes();
    }
    let rows = lines(words, |address, word| {
        let place = program.place_of(address).filter(|&place| program.place_of(address.wrapping_sub(4)) != Some(place));
        let source = place.map(|place| format!("{:<5}{}", place.line, place.text)).unwrap_or_default();
        format!("{address:#010x}  {word:#010x}  {:<21} {source}", isa::disassemble(word, address))
    });
    [b" Address    Code        Basic                     Source\n\n".to_vec(), rows].concat()
}

impl Dump {
    pub fn new(segment: &OsString, format: &OsString, path: &OsString) -> Result<Dump, Error> {
        let segment = segment.to_string_lossy().into_owned();
        if !matches!(segment.as_str(), ".text" | ".data") && address_range(&segment).is_none() {
            return Err(unsupported("mars", &format!("dump {segment}")));
        }
        let known = FORMATS.iter().find(|(name, _)| format.eq_ignore_ascii_case(name));
        let (_, writer) = known.ok_or_else(|| unsupported("mars", &format!("dump {segment} {}", format.display())))?;
        Ok(Dump { segment, writer: *writer, path: path.into() })
    }

    /// Writes the file, unless the segment is empty. Like MARS, this stops at the first word of text
    /// that holds no instruction, or the first page of data that nothing was written to.
    pub fn write(&self, machine: &Machine) -> Result<bool, Error> {
        let program = machine.program;
        let range = match self.segment.as_str() {
            ".text" => program.layout.text.start as u32..u32::MAX,
            ".data" => program.layout.data_start..u32::MAX,
            // MARS shows the last word of a range on the screen, but leaves it out of a dump.
            range => address_range(range).map_or(0..0, |range| *range.start()..*range.end()),
        };
        let page = |address: u32| address / PAGE as u32;
        let initialised = program
            .data
            .iter()
            .flat_map(|chunk| page(chunk.address)..page(chunk.address + chunk.bytes.len() as u32 + PAGE as u32 - 1));
        let written: std::collections::HashSet<u32> =
            machine.memory.used_pages().iter().map(|(address, _)| page(*address)).chain(initialised).collect();
        let is_text = program.index_of(range.start).is_some();
        let is_there = |address: &u32| {
            if is_text { program.index_of(*address).is_some() } else { written.contains(&page(*address)) }
        };
        let words: Vec<(u32, u32)> = range
            .step_by(4)
            .take_while(is_there)
            .map_while(|address| Some((address, word_at(machine, address)?)))
            .collect();
        if words.is_empty() {
            return Ok(false);
        }
        files::protect_sources(&self.path, &program.files)?;
        files::replace(&self.path, &(self.writer)(&words, program)).map(|()| true)
    }
}
