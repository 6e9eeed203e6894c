//! Values as text.

use mipsc_core::isa::Reg;
use mipsc_core::machine::Machine;
use mipsc_core::program::{Contents, Variable};

use super::expression::{Expression, Location, Number};

const MOST_ELEMENTS: u32 = 256;

/// How to show a value. By default it has its declared type, and is in decimal.
#[derive(Clone, Copy, Default)]
pub struct Style {
    /// One of `x`, `u`, `t` for binary, and `c`.
    radix: Option<char>,
    pub contents: Option<Contents>,
}

impl Style {
    /// Reads gdb's letters, such as `xb`, or one of mipsy's words, such as `xbyte`.
    pub fn parse(text: &str) -> Option<Style> {
        #[rustfmt::skip]
        const WORDS: [(&str, &str); 14] = [
            ("hex", "x"), ("int", "d"), ("dec", "d"), ("binary", "t"), ("char", "c"), ("string", "s"), ("float", "f"),
            ("double", "g"), ("byte", "b"), ("half", "h"), ("word", "w"), ("xbyte", "xb"), ("xhalf", "xh"), ("xword", "xw"),
        ];
        let letters = WORDS.iter().find(|(word, _)| *word == text).map_or(text, |(_, letters)| letters);
        letters.chars().try_fold(Style::default(), |style, letter| {
            let with = |contents| Some(Style { contents: Some(contents), ..style });
            match letter {
                'x' | 'u' | 't' | 'c' | 'd' => Some(Style { radix: Some(letter), ..style }),
                'b' => with(Contents::Bytes),
                'h' => with(Contents::Halves),
                'w' => with(Contents::Words),
                'f' => with(Contents::Singles),
                'g' => with(Contents::Doubles),
                's' => with(Contents::Text { terminated: true }),
                _ => None,
            }
        })
    }

    fn number(self, number: Number, size: u32) -> String {
        let (bits, digits) = (number.bits() & u32::MAX >> (32 - 8 * size.min(4)), size.min(4) as usize);
        match (self.radix, number) {
            (Some('x'), Number::Double(real)) => format!("{:#018x}", real.to_bits()),
            (Some('x'), _) => format!("{bits:#0width$x}", width = 2 + 2 * digits),
            (Some('t'), _) => format!("{bits:0width$b}", width = 8 * digits),
            (Some('u'), _) => bits.to_string(),
            (Some('c'), _) => format!("'{}'", (bits as u8).escape_ascii()),
            _ => number.to_string(),
        }
    }
}

/// Each of `count` elements from an address on. A string is one element, and is cut off at `count` bytes.
pub fn show_memory(
    machine: &Machine,
    address: u32,
    count: u32,
    declared: Contents,
    style: Style,
) -> Result<Vec<String>, String> {
    let contents = style.contents.unwrap_or(declared);
    if matches!(contents, Contents::Text { .. }) && style.radix.is_none() {
        Location::Memory(address, contents).read(machine)?;
        let text = machine.memory.string(address).0;
        return Ok(vec![format!("\"{}\"", text[..text.len().min(count as usize)].escape_ascii()).replace("\\'", "'")]);
    }
    let size = contents.element_size();
    let element = |index: u32| Location::Memory(address.wrapping_add(index * size), contents).read(machine);
    (0..count).map(|index| Ok(style.number(element(index)?, size))).collect()
}

/// All of a variable, or its start if it is long.
pub fn show_variable(machine: &Machine, variable: &Variable, style: Style) -> Result<String, String> {
    let count = (variable.size / style.contents.unwrap_or(variable.contents).element_size()).max(1);
    let shown = show_memory(machine, variable.address, count.min(MOST_ELEMENTS), variable.contents, style)?;
    Ok(match &shown[..] {
        [one] => one.clone(),
        _ => format!("{{{}{}}}", shown.join(", "), if count > MOST_ELEMENTS { ", …" } else { "" }),
    })
}

/// A register's value, with the label that it points at if it looks like an address.
pub fn show_register(machine: &Machine, register: Reg, style: Style) -> String {
    let bits = machine.memory.get(register);
    let (single, double) = (f32::from_bits(bits), f64::from_bits(machine.memory.get_long(register.pair())));
    match style.contents {
        Some(Contents::Doubles) => style.number(Number::Double(double), 8),
        // Nothing says which format a register holds, so both are shown if the pair makes a likely double.
        None if register.is_float()
            && style.radix.is_none()
            && register == register.pair()
            && (1e-30..1e30).contains(&double.abs()) =>
        {
            format!("{single:?} (as a double, {double:?})")
        }
        Some(Contents::Singles) | None if register.is_float() => style.number(Number::Single(single), 4),
        _ => show_number(machine, Number::Integer(bits as i32), style),
    }
}

fn show_number(machine: &Machine, number: Number, style: Style) -> String {
    let (program, bits) = (machine.program, number.bits());
    match (number, style.contents) {
        (Number::Integer(_), Some(Contents::Singles)) => Number::Single(f32::from_bits(bits)).to_string(),
        (Number::Integer(_), None)
            if style.radix.is_none()
                && bits >= 1 << 16
                && (program.index_of(bits).is_some() || machine.memory.bytes(bits, 1).is_ok()) =>
        {
            let name = program.name_of(bits);
            if name.starts_with("0x") {
                format!("{number} ({name})")
            } else {
                format!("{number} ({bits:#010x}, {name})")
            }
        }
        _ => style.number(number, style.contents.map_or(4, Contents::element_size)),
    }
}

pub fn show_expression(machine: &Machine, expression: &Expression, style: Style) -> Result<String, String> {
    match (expression, style.contents) {
        (Expression::Variable(variable, None), _) => show_variable(machine, variable, style),
        (Expression::Variable(..) | Expression::Word(_), _)
            if let Location::Memory(address, contents) = expression.location(machine)? =>
        {
            let is_text = |contents| matches!(contents, Contents::Text { .. });
            let style = if style.contents.is_none() && is_text(contents) {
                Style { radix: style.radix.or(Some('c')), ..style }
            } else {
                style
            };
            let count = if style.contents.is_some_and(is_text) && style.radix.is_none() { MOST_ELEMENTS } else { 1 };
            Ok(show_memory(machine, address, count, contents, style)?.concat())
        }
        (_, Some(text @ Contents::Text { .. })) => {
            Ok(show_memory(machine, expression.evaluate(machine)?.bits(), MOST_ELEMENTS, text, Style::default())?
                .concat())
        }
        (Expression::Register(register), _) => Ok(show_register(machine, *register, style)),
        _ => Ok(show_number(machine, expression.evaluate(machine)?, style)),
    }
}
