//! A machine word, taken apart into the fields of its format.

use mipsc_core::isa::{self, Field, Op, Reg};
use serde::Serialize;

/// The names and the widths of a format's fields, from the highest bits down.
type Layout = &'static [(&'static str, u32)];

const REGISTER: Layout = &[("opcode", 6), ("rs", 5), ("rt", 5), ("rd", 5), ("shamt", 5), ("funct", 6)];
const IMMEDIATE: Layout = &[("opcode", 6), ("rs", 5), ("rt", 5), ("immediate", 16)];
const JUMP: Layout = &[("opcode", 6), ("target", 26)];
const FLOAT_REGISTER: Layout = &[("opcode", 6), ("fmt", 5), ("ft", 5), ("fs", 5), ("fd", 5), ("funct", 6)];
const FLOAT_IMMEDIATE: Layout = &[("opcode", 6), ("fmt", 5), ("ft", 5), ("immediate", 16)];

#[derive(Serialize)]
pub struct BitField {
    pub name: &'static str,
    pub bits: String,
    /// A register's name, or else a number.
    pub meaning: String,
}

#[derive(Serialize)]
pub struct Encoding {
    /// R, I, J, FR or FI.
    pub format: &'static str,
    pub fields: Vec<BitField>,
}

impl Encoding {
    pub fn of(word: u32, address: u32) -> Encoding {
        let (format, layout) = match word >> 26 {
            0 | 0x10 | 0x1c | 0x1f => ("R", REGISTER),
            2 | 3 => ("J", JUMP),
            0x11 if word >> 21 & 31 == 8 => ("FI", FLOAT_IMMEDIATE),
            0x11 | 0x13 => ("FR", FLOAT_REGISTER),
            _ => ("I", IMMEDIATE),
        };
        let operands = isa::identify(word).map_or(&[][..], |row| row.operands);
        let has = |wanted: &[Field]| operands.iter().any(|operand| wanted.contains(operand));
        let mut lowest = 32;
        let field = |&(name, width): &(&'static str, u32)| {
            lowest -= width;
            let value = word >> lowest & (1 << width) - 1;
            let at = lowest as u8;
            let meaning = match (name, isa::decode(word, address)) {
                ("opcode" | "funct", _) => format!("{value:#04x}"),
                ("target", Op::Branch { target, .. }) => format!("to {target:#010x}"),
                ("immediate", Op::Branch { target, .. }) => format!("{}, to {target:#010x}", value as i16),
                ("immediate", _) if has(&[Field::Unsigned]) => format!("{value:#x}"),
                ("immediate", _) => (value as i16).to_string(),
                _ if has(&[Field::Single(at), Field::Double(at)]) => Reg::float(value).to_string(),
                _ if has(&[Field::Integer(at)]) || (at == 21 && has(&[Field::Memory])) => Reg(value as u8).to_string(),
                _ => value.to_string(),
            };
            BitField { name, bits: format!("{value:0width$b}", width = width as usize), meaning }
        };
        Encoding { format, fields: layout.iter().map(field).collect() }
    }
}
