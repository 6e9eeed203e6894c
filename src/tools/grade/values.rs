//! The registers and memory that a case gives to a routine, and those that it expects at the end.

use std::collections::BTreeMap;

use mipsc_core::isa::Reg;
use mipsc_core::machine::{Call, Machine};
use mipsc_core::program::{Chunk, Program};
use mipsc_core::sanitize::SAVED;
use serde::Deserialize;

use super::matching::is_near;

/// A register's or a word's contents.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a number, a label or `{ double = NUMBER }`")]
pub enum Value {
    Number(i64),
    Label(String),
    Single(f64),
    /// It fills a pair of registers.
    Double {
        double: f64,
    },
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Contents {
    Words(Vec<Value>),
    Halves(Vec<Value>),
    Bytes(Vec<Value>),
    Floats(Vec<f64>),
    Doubles(Vec<f64>),
    /// Text, which is followed in memory by a NUL.
    String(String),
}

/// Registers and memory, given or expected.
#[derive(Default)]
pub struct Values {
    pub registers: Vec<(Reg, Value)>,
    pub memory: BTreeMap<String, Contents>,
}

impl Contents {
    /// The integers, if it holds any, and the size of each element in bytes.
    pub fn elements(&self) -> (&[Value], usize) {
        match self {
            Contents::Words(values) => (values, 4),
            Contents::Halves(values) => (values, 2),
            Contents::Bytes(values) => (values, 1),
            Contents::Floats(_) => (&[], 4),
            Contents::Doubles(_) => (&[], 8),
            Contents::String(_) => (&[], 1),
        }
    }
}

/// Works out an address that a suite gives as `label`, `label+8` or `0x10040000`.
fn address(program: &Program, text: &str) -> Result<u32, String> {
    let number = |text: &str| {
        text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| u32::from_str_radix(digits, 16).ok())
    };
    let term = |text: &str| {
        number(text).or_else(|| program.symbol(text)).ok_or_else(|| format!("the submission has no label `{text}`"))
    };
    text.split('+').try_fold(0u32, |sum, part| Ok(sum.wrapping_add(term(part.trim())?)))
}

fn bits(program: &Program, value: &Value) -> Result<u64, String> {
    Ok(match value {
        Value::Number(number) => (*number as u32).into(),
        Value::Label(label) => address(program, label)?.into(),
        Value::Single(real) => (*real as f32).to_bits().into(),
        Value::Double { double } => double.to_bits(),
    })
}

fn chunk(program: &Program, (label, contents): (&String, &Contents)) -> Result<Chunk, String> {
    let mut bytes = match contents {
        Contents::String(text) => [text.as_bytes(), &[0]].concat(),
        Contents::Floats(reals) => {
            program.order.encode_words(&reals.iter().map(|real| (*real as f32).to_bits()).collect::<Vec<u32>>())
        }
        Contents::Doubles(reals) => {
            reals.iter().flat_map(|real| program.order.encode(real.to_bits(), 8).to_vec()).collect()
        }
        _ => Vec::new(),
    };
    let (values, size) = contents.elements();
    for value in values {
        bytes.extend_from_slice(&program.order.encode(bits(program, value)?, size));
    }
    Ok(Chunk { address: address(program, label)?, bytes })
}

/// Says what a single is and should be, unless it is near enough.
fn wrong_single(expected: u64, found: u64, tolerance: f64) -> Option<String> {
    let [expected, found] = [expected, found].map(|bits| f32::from_bits(bits as u32));
    (!is_near(expected.into(), found.into(), tolerance)).then(|| format!("{found:?}, not {expected:?}"))
}

fn wrong_double(expected: u64, found: u64, tolerance: f64) -> Option<String> {
    let [expected, found] = [expected, found].map(f64::from_bits);
    (!is_near(expected, found, tolerance)).then(|| format!("{found:?}, not {expected:?}"))
}

impl Values {
    /// Prepares a call of one routine. Each register that the routine must preserve starts with a value that it is
    /// unlikely to compute, so that a failure to restore it shows.
    pub fn for_call(&self, program: &Program, routine: &str) -> Result<Call, String> {
        let telltale = |register: Reg| match register {
            Reg::SP => program.layout.stack_pointer - 256 & !7,
            Reg::GP => program.layout.global_pointer,
            _ => 0x5a5a_0000 + 0x100 * register.number(),
        };
        let mut registers: Vec<(Reg, u32)> = SAVED.map(|register| (register, telltale(register))).into();
        for (register, value) in &self.registers {
            let bits = bits(program, value)?;
            registers.retain(|given| given.0 != *register);
            registers.push((*register, bits as u32));
            registers.extend(matches!(value, Value::Double { .. }).then(|| (register.next(), (bits >> 32) as u32)));
        }
        let memory = self.memory.iter().map(|entry| chunk(program, entry)).collect::<Result<_, _>>()?;
        Ok(Call { routine: address(program, routine)?, registers, memory })
    }

    /// How the machine differs from these values. A real number may be off by `tolerance`.
    pub fn differences(&self, machine: &Machine, tolerance: f64) -> Vec<String> {
        let register = |(register, value): &(Reg, Value)| {
            let (expected, found) = (bits(machine.program, value)?, machine.memory.get(*register));
            let wrong = match value {
                Value::Single(_) => wrong_single(expected, found.into(), tolerance),
                Value::Double { .. } => wrong_double(expected, machine.memory.get_long(*register), tolerance),
                _ => (expected != u64::from(found))
                    .then(|| format!("{} ({found:#x}), not {}", found as i32, expected as i32)),
            };
            Ok(wrong.map(|wrong| format!("{register} is {wrong}")))
        };
        let memory = self.memory.iter().map(|entry| memory_difference(machine, entry, tolerance));
        self.registers.iter().map(register).chain(memory).filter_map(|wrong| wrong.unwrap_or_else(Some)).collect()
    }
}

fn memory_difference(machine: &Machine, entry: (&String, &Contents), tolerance: f64) -> Result<Option<String>, String> {
    let ((label, contents), Chunk { address, bytes: expected }) = (entry, chunk(machine.program, entry)?);
    let found = machine
        .memory
        .bytes(address, expected.len())
        .map_err(|_| format!("`{label}` is not in the program's memory"))?;
    if let Contents::String(text) = contents {
        let held = found.split(|&byte| byte == 0).next().unwrap_or(found).escape_ascii();
        return Ok((found != expected).then(|| format!("`{label}` holds \"{held}\", not {text:?}")));
    }
    let size = contents.elements().1;
    let mut pairs = expected.chunks(size).zip(found.chunks(size)).enumerate();
    Ok(pairs.find_map(|(index, pair)| {
        let [expected, found] = [pair.0, pair.1].map(|bytes| machine.memory.order.decode(bytes));
        let wrong = match contents {
            Contents::Floats(_) => wrong_single(expected, found, tolerance),
            Contents::Doubles(_) => wrong_double(expected, found, tolerance),
            _ => (expected != found).then(|| format!("{}, not {}", found as i32, expected as i32)),
        };
        Some(format!("element {index} of `{label}` is {}", wrong?))
    }))
}
