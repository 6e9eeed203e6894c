//! The requests about a paused program's code: its calls, and its machine words.

use std::path::Path;

use mipsc_core::isa;
use mipsc_core::program::Program;
use serde_json::{Value, json};

use super::variables::{MOST_FRAMES, address_in};
use crate::debug::{Encoding, Session, starts_statement};

const MOST_INSTRUCTIONS: u64 = 10_000;

/// The protocol's `Source` and line for an instruction.
fn source_of(program: &Program, address: u32, first_line: u32) -> Option<(Value, u32)> {
    let place = program.places_of(address).next().filter(|place| place.line > 0)?;
    let path = &program.files[place.file? as usize];
    let name = Path::new(path).file_name().map(|name| name.to_string_lossy());
    Some((json!({"name": name, "path": path}), place.line - 1 + first_line))
}

pub fn stack_trace(session: &Session, arguments: &Value, first_line: u32) -> Value {
    let program = session.machine().program;
    let [start, levels] = ["startFrame", "levels"].map(|key| arguments[key].as_u64().unwrap_or(0) as usize);
    let frames = || session.frames().take(MOST_FRAMES);
    let wanted = frames().enumerate().skip(start).take(if levels == 0 { MOST_FRAMES } else { levels });
    let described = wanted.map(|(id, frame)| {
        let pc = format!("{:#010x}", frame.pc);
        let mut described =
            json!({"id": id, "name": frame.name, "line": 0, "column": 0, "instructionPointerReference": pc});
        if let Some((source, line)) = source_of(program, frame.pc, first_line) {
            described["source"] = source;
            described["line"] = line.into();
            described["column"] = 1.into();
        }
        described
    });
    json!({"stackFrames": described.collect::<Vec<Value>>(), "totalFrames": frames().count()})
}

/// The protocol wants just as many instructions as were asked for, so those outside the text are marked as invalid.
pub fn disassemble(session: &Session, arguments: &Value, first_line: u32) -> Result<Value, String> {
    let machine = session.machine();
    let program = machine.program;
    let skipped = (arguments["instructionOffset"].as_i64().unwrap_or(0) as u32).wrapping_mul(4);
    let start = address_in(session, arguments, "memoryReference")?.wrapping_add(skipped);
    let describe = |number: u64| {
        let address = start.wrapping_add(4 * number as u32);
        let Some(word) = program.index_of(address).map(|index| program.text[index]) else {
            return json!({"address": format!("{address:#010x}"), "instruction": "", "presentationHint": "invalid"});
        };
        let bits = machine.memory.word(address).unwrap_or(word.bits);
        let mut described = json!({
            "address": format!("{address:#010x}"),
            "instructionBytes": format!("{bits:08x}"),
            "instruction": isa::disassemble(bits, address),
            "encoding": Encoding::of(bits, address),
        });
        if let Some(symbol) = program.symbol_before(address).filter(|symbol| symbol.address == address) {
            described["symbol"] = symbol.name.as_str().into();
        }
        if let Some((source, line)) = source_of(program, address, first_line) {
            described["location"] = source;
            described["line"] = line.into();
        }
        if starts_statement(program, address) {
            described["sourceText"] = program.places[word.place as usize].text.as_str().into();
        }
        described
    };
    let count = arguments["instructionCount"].as_u64().unwrap_or(0).min(MOST_INSTRUCTIONS);
    Ok(json!({"instructions": (0..count).map(describe).collect::<Vec<Value>>()}))
}
