//! Values as text.

use mipsc_core::isa::{Reg, RegSet};
use mipsc_core::machine::Machine;
use mipsc_core::program::{Contents, Program, Variable};

use super::expression::{Expression, Location, Number};
use crate::effects::Transfer;

const MOST_ELEMENTS: u32 = 256;
const MOST_BYTES_STORED: usize = 40;

/// The registers of coprocessor 0 that the machine has, and then coprocessor 1's control register.
pub const CONTROL_REGISTERS: [(&str, Reg); 7] = [
    ("BadVAddr", Reg::BAD_ADDRESS),
    ("Count", Reg::system(9)),
    ("Compare", Reg::system(11)),
    ("Status", Reg::STATUS),
    ("Cause", Reg::CAUSE),
    ("EPC", Reg::EPC),
    ("FCSR", Reg::FLOAT_CONTROL),
];

pub fn name_of_register(register: Reg) -> String {
    let control = CONTROL_REGISTERS.iter().find(|(_, control)| *control == register);
    control.map_or_else(|| register.to_string(), |(name, _)| (*name).to_owned())
}

fn variable_at(program: &Program, address: u32) -> Option<&Variable> {
    let before = &program.variables[..program.variables.partition_point(|variable| variable.address <= address)];
    before.last().filter(|variable| address - variable.address < variable.size)
}

/// `label` or `label+8`, if a value is the address of some data or of an instruction.
pub fn label_for(program: &Program, value: u32) -> Option<String> {
    let is_inside = variable_at(program, value).is_some() || program.index_of(value).is_some();
    is_inside.then(|| program.name_of(value)).filter(|name| !name.starts_with("0x"))
}

pub(super) fn name_of_address(program: &Program, address: u32) -> String {
    label_for(program, address).unwrap_or_else(|| format!("*{address:#010x}"))
}

/// A small number is in decimal, and any other, which is probably an address or a mask, in hexadecimal.
fn show_integer(bits: u32) -> String {
    if (bits as i32).unsigned_abs() < 1 << 22 { (bits as i32).to_string() } else { format!("{bits:#010x}") }
}

/// A value of a register, in few characters.
pub(super) fn show_word(register: Reg, bits: u32) -> String {
    match () {
        () if register.is_float() => format!("{:?}", f32::from_bits(bits)),
        () if CONTROL_REGISTERS.iter().any(|(_, control)| *control == register) => format!("{bits:#010x}"),
        () if matches!(register, Reg::GP | Reg::SP | Reg::RA) && bits != 0 => format!("{bits:#010x}"),
        () => show_integer(bits),
    }
}

/// `$t0 = 5` for each of some registers. A pair of floating-point registers is one double.
pub fn show_written(machine: &Machine, registers: RegSet) -> impl Iterator<Item = String> {
    let is_double =
        move |it: Reg| it.is_float() && registers.contains(it.pair()) && registers.contains(it.pair().next());
    registers.iter().filter(move |&it| !is_double(it) || it == it.pair()).map(move |register| {
        let value = match is_double(register) {
            true => format!("{:?}", f64::from_bits(machine.memory.get_long(register))),
            false => show_word(register, machine.memory.get(register)),
        };
        format!("{} = {value}", name_of_register(register))
    })
}

/// A value that a store has moved, as the type that its place was declared with.
pub(super) fn show_number_of_size(machine: &Machine, store: Transfer, bits: u64) -> String {
    match (store.size, variable_at(machine.program, store.address).map(|variable| variable.contents)) {
        (8, _) => format!("{:?}", f64::from_bits(bits)),
        (4, Some(Contents::Singles)) => format!("{:?}", f32::from_bits(bits as u32)),
        (1, Some(Contents::Text { .. })) => format!("'{}'", (bits as u8).escape_ascii()),
        _ => show_integer(bits as u32),
    }
}

/// The start of what a service has stored, as a string.
pub(super) fn show_bytes(machine: &Machine, store: Transfer) -> String {
    let size = MOST_BYTES_STORED.min(store.size as usize);
    let bytes = machine.memory.bytes(store.address, size).unwrap_or_default();
    let more = if size < store.size as usize { "…" } else { "" };
    format!("\"{}\"{more}", bytes.strip_suffix(&[0]).unwrap_or(bytes).escape_ascii())
}

/// `total = 5`, for a store that has just been made.
pub fn show_store(machine: &Machine, store: Transfer) -> String {
    let is_number = store.unit > 1 || store.size == 1;
    let value = match is_number.then(|| machine.memory.number(store.address, store.size as usize)) {
        Some(Ok(bits)) => show_number_of_size(machine, store, bits),
        Some(Err(_)) => "(a device)".to_owned(),
        None => show_bytes(machine, store),
    };
    format!("{} = {value}", name_of_address(machine.program, store.address))
}

/// What the fields of a control register say.
fn decoded(register: Reg, bits: u32) -> Option<String> {
    Some(match register {
        Reg::STATUS => {
            let level = if bits & 2 != 0 { ", in a handler" } else { "" };
            format!("interrupts {}, mask {:#04x}{level}", if bits & 1 != 0 { "on" } else { "off" }, bits >> 8 & 0xff)
        }
        Reg::CAUSE if bits != 0 => {
            let code = bits >> 2 & 31;
            let name = match code {
                0 => "interrupt",
                4 => "bad address in a load",
                5 => "bad address in a store",
                6 | 7 => "bus error",
                8 => "syscall",
                9 => "break",
                10 => "reserved instruction",
                12 => "overflow",
                13 => "trap",
                15 => "floating point",
                _ => "unknown",
            };
            format!("code {code}: {name}{}", if bits >> 31 != 0 { ", in a delay slot" } else { "" })
        }
        Reg::FLOAT_CONTROL => {
            let rounding = ["to nearest", "toward zero", "up", "down"][bits as usize % 4];
            let is_set = |&flag: &u32| bits >> if flag == 0 { 23 } else { 24 + flag } & 1 != 0;
            let flags: String = (0..8).filter(is_set).map(|flag| format!(", flag {flag} set")).collect();
            format!("rounding {rounding}{flags}")
        }
        _ => return None,
    })
}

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

    /// The same radix, for values that keep their own type.
    pub fn radix_alone(self) -> Style {
        Style { contents: None, ..self }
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
    let bits =
        if register == Reg::FLOAT_CONTROL { machine.memory.float_control() } else { machine.memory.get(register) };
    let is_plain = style.radix.is_none_or(|radix| radix == 'd');
    let (single, double) = (f32::from_bits(bits), f64::from_bits(machine.memory.get_long(register.pair())));
    match style.contents {
        None if is_plain && let Some(fields) = decoded(register, bits) => format!("{bits:#010x} ({fields})"),
        Some(Contents::Doubles) => style.number(Number::Double(double), 8),
        // Nothing says which format a register holds, so both are shown if the pair makes a likely double.
        None if register.is_float()
            && is_plain
            && register == register.pair()
            && (1e-30..1e30).contains(&double.abs()) =>
        {
            format!("{single:?} (as a double, {double:?})")
        }
        Some(Contents::Singles) | None if register.is_float() => style.number(Number::Single(single), 4),
        _ => show_number(machine, Number::Integer(bits as i32), style),
    }
}

/// A word, with the label that it points at if it looks like an address.
pub fn show_value(machine: &Machine, bits: u32) -> String {
    show_number(machine, Number::Integer(bits as i32), Style::default())
}

pub fn looks_like_address(machine: &Machine, bits: u32) -> bool {
    bits >= 1 << 16 && (machine.program.index_of(bits).is_some() || machine.memory.bytes(bits, 1).is_ok())
}

fn show_number(machine: &Machine, number: Number, style: Style) -> String {
    let (program, bits) = (machine.program, number.bits());
    match (number, style.contents) {
        (Number::Integer(_), Some(Contents::Singles)) => Number::Single(f32::from_bits(bits)).to_string(),
        (Number::Integer(_), None) if style.radix.is_none() && looks_like_address(machine, bits) => {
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
