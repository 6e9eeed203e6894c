//! The forms in which a trace is printed.

use std::collections::HashMap;
use std::fmt::Write;

use mipsc_core::isa;
use mipsc_core::machine::Machine;
use mipsc_core::program::{Program, printable};
use mipsc_core::stop::Access;
use serde_json::{Map, Value, json};

use super::{Record, log};
use crate::debug::{name_of_register, show_store, show_written};
use crate::effects::Transfer;

/// The version of the JSON form. Fields may be added without raising it.
const VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
    /// Dinero's: 0 for a load, 1 for a store and 2 for a fetch, and then the address.
    Din,
    Writes,
}

pub struct Printer {
    format: Format,
    /// For each instruction so far, by its address and its bits: its disassembly, and its place in the source.
    descriptions: HashMap<(u32, u32), [String; 2]>,
}

fn source_of(program: &Program, pc: u32) -> String {
    let text = program.places_of(pc).next().map_or("", |place| &place.text);
    let words: Vec<&str> = text.split_whitespace().collect();
    format!("{}  {}", program.locate(pc), printable(&words.join(" "))).trim_end().to_owned()
}

fn transfer_as_json(machine: &Machine, transfer: Transfer) -> Value {
    let Transfer { access, address, size, .. } = transfer;
    let value = (size <= 4).then(|| machine.memory.number(address, size as usize).ok()).flatten();
    json!({"kind": if access == Access::Load { "load" } else { "store" }, "address": address, "size": size, "value": value})
}

impl Printer {
    pub fn new(format: Format) -> Printer {
        Printer { format, descriptions: HashMap::new() }
    }

    /// Adds the lines for one instruction to `out`.
    pub fn print(&mut self, machine: &Machine, record: &Record, out: &mut String) {
        let &Record { step, pc, bits, ref effects, .. } = record;
        let program = machine.program;
        let describe = || [isa::disassemble(bits, pc), source_of(program, pc)];
        _ = match self.format {
            Format::Text => {
                let [instruction, source] = self.descriptions.entry((pc, bits)).or_insert_with(describe);
                let stores = effects.stores().map(|store| show_store(machine, store));
                let written: Vec<String> = show_written(machine, effects.writes).chain(stores).collect();
                writeln!(out, "{step:>7}  {pc:08x}  {instruction:<27} {:<25} {source}", written.join(", "))
            }
            Format::Json => {
                let [instruction, _] = self.descriptions.entry((pc, bits)).or_insert_with(describe);
                let value = |register| (name_of_register(register), machine.memory.get(register).into());
                let registers: Map<String, Value> = effects.writes.iter().map(value).collect();
                let memory: Vec<Value> = effects.transfers.iter().map(|&it| transfer_as_json(machine, it)).collect();
                let (file, line) =
                    program.line_of(pc).map(|(file, line)| (&program.files[file as usize], line)).unzip();
                let row = json!({
                    "version": VERSION, "step": step, "pc": pc, "word": bits, "instruction": instruction,
                    "file": file, "line": line, "registers": registers, "memory": memory,
                });
                writeln!(out, "{row}")
            }
            Format::Din => writeln!(out, "2 {pc:x}").and_then(|()| {
                effects.transfers.iter().try_for_each(|transfer| {
                    let kind = u8::from(transfer.access == Access::Store);
                    transfer.units().try_for_each(|address| writeln!(out, "{kind} {address:x}"))
                })
            }),
            Format::Writes => log::writes_of(machine, record).try_for_each(|write| writeln!(out, "{write}")),
        };
    }
}
