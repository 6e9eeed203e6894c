//! Registers and memory, as MARS shows them after a run.

use std::ops::RangeInclusive;

use mipsc_core::isa::Reg;
use mipsc_core::machine::Machine;
use mipsc_core::services::{java_double, java_float};

#[derive(Clone, Copy, Default, PartialEq)]
enum Format {
    #[default]
    Hex,
    Decimal,
    Ascii,
}

#[derive(Default)]
pub struct Display {
    /// The registers to show, each with its name as the user wrote it, since MARS prints that back.
    pub registers: Vec<(String, Reg)>,
    pub memory: Vec<RangeInclusive<u32>>,
    pub is_brief: bool,
    format: Format,
}

/// A word's bytes, highest first, in three columns each.
pub fn as_ascii(word: u32) -> String {
    let show = |byte: u8| match byte {
        0 => " \\0".to_owned(),
        8..=13 => format!(" \\{}", char::from(b"btnvfr"[usize::from(byte) - 8])),
        b' '..=b'~' => format!("  {}", char::from(byte)),
        _ => "  .".to_owned(),
    };
    word.to_be_bytes().map(show).concat()
}

/// A word of memory or of text.
pub fn word_at(machine: &Machine, address: u32) -> Option<u32> {
    machine.memory.word(address).ok().or_else(|| Some(machine.program.text[machine.program.index_of(address)?].bits))
}

impl Display {
    pub fn set_format(&mut self, name: &str) {
        self.format = match name {
            "dec" => Format::Decimal,
            "ascii" => Format::Ascii,
            _ => Format::Hex,
        };
    }

    fn word(&self, word: u32) -> String {
        match self.format {
            Format::Hex => format!("{word:#010x}"),
            Format::Decimal => (word as i32).to_string(),
            Format::Ascii => as_ascii(word),
        }
    }

    /// An even floating-point register is shown as a single and then as a double.
    fn register(&self, machine: &Machine, register: Reg) -> String {
        let (word, long) = (machine.memory.get(register), machine.memory.get_long(register));
        let single = if register.is_float() && self.format == Format::Decimal {
            java_float(f32::from_bits(word))
        } else {
            self.word(word)
        };
        match self.format {
            _ if !register.is_float() || register != register.pair() => single,
            Format::Hex => format!("{single}\t{long:#018x}"),
            Format::Decimal => format!("{single}\t{}", java_double(f64::from_bits(long))),
            Format::Ascii => format!("{single}\t{}{}", as_ascii((long >> 32) as u32), as_ascii(word)),
        }
    }

    pub fn text(&self, machine: &Machine) -> String {
        let label = |label: &str| if self.is_brief { String::new() } else { format!("{label}\t") };
        let mut text: String = self
            .registers
            .iter()
            .map(|(name, register)| format!("{}{}\n", label(name), self.register(machine, *register)))
            .collect();
        for range in &self.memory {
            for row in range.clone().step_by(16) {
                text += &label(&format!("Mem[{row:#010x}]"));
                for address in (row..=*range.end()).step_by(4).take(4) {
                    let is_text = machine.program.layout.text.contains(address);
                    let Some(word) = word_at(machine, address).or(is_text.then_some(0)) else {
                        return text + &format!("Invalid address: {address}\t\n");
                    };
                    text += &format!("{}\t", self.word(word));
                }
                text.push('\n');
            }
        }
        text
    }
}
