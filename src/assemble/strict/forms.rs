//! The operands with which each simulator takes each instruction.
//!
//! `tests/forms/record.py` made the table by trying them all. A row has a simulator, its mnemonics, a colon, and
//! their forms. A form has, for each operand, a letter for each kind of operand that may stand there.

use mipsc_core::dialect::Simulator;

use crate::expand::{Arg, Value};
use crate::statement::{Expression, Operand};

const TABLE: &str = include_str!("forms.txt");

/// The letter for a value. That for the offset of an address is the same in capitals.
fn letter_of(value: Value, operand: &Operand, has_label: bool) -> char {
    match value.bits as i32 {
        _ if has_label && operand.expression().and_then(Expression::name).is_some() => 'l',
        _ if has_label => 'x',
        0 => 'z',
        1..8 => 'a',
        8..32 => 'b',
        32..0x8000 => 'h',
        0x8000..0x1_0000 => 'u',
        -0x8000..0 if matches!(operand.expression(), Some(Expression::Number(1..))) => 'n',
        -0x8000..0 => 'm',
        _ => 'w',
    }
}

/// The letter for an operand's kind.
pub fn kind(arg: Arg, operand: &Operand, has_label: bool) -> char {
    match arg {
        Arg::R(_) => 'r',
        Arg::F(register) if register.number() % 2 == 0 => 'f',
        Arg::F(_) => 'o',
        Arg::V(value) => letter_of(value, operand, has_label),
        Arg::M(Some(offset), _) => letter_of(offset, operand, has_label).to_ascii_uppercase(),
        Arg::M(None, _) => 'E',
        Arg::Indexed(..) => 'R',
        Arg::Flag(_) => 'c',
        Arg::Real(_) => 'd',
    }
}

/// What a simulator would not take about an instruction with operands of these kinds, if anything.
pub fn objection(simulator: Simulator, mnemonic: &str, kinds: &[char]) -> Option<String> {
    let name = simulator.to_string();
    let mut rows = TABLE.lines().filter_map(|row| row.strip_prefix(&name)?.split_once(':'));
    let Some((_, forms)) = rows.find(|(names, _)| names.split(' ').any(|name| name == mnemonic)) else {
        return Some(format!("`{mnemonic}`"));
    };
    let fits = |form: &str| {
        let choices = form.split(',').filter(|choices| *choices != "-");
        choices.clone().count() == kinds.len() && choices.zip(kinds).all(|(choices, kind)| choices.contains(*kind))
    };
    (!forms.split_whitespace().any(fits)).then(|| format!("`{mnemonic}` with these operands"))
}
