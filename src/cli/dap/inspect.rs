//! The requests that look at a paused program.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use mipsc_core::isa::Reg;
use mipsc_core::machine::Machine;
use mipsc_core::program::{Contents, Variable};
use serde_json::{Value, json};

use crate::tools::debug::{Expression, Location, Session, Style, show_expression};

/// What a `variablesReference` stands for. The elements of each variable follow these, in order.
const REGISTERS: u64 = 1;
const FLOATS: u64 = 2;
const DATA: u64 = 3;
const FIRST_ARRAY: u64 = 4;

const MOST_FRAMES: usize = 1000;
const MOST_ELEMENTS: u64 = 10_000;
const MOST_BYTES: u64 = 1 << 20;

/// How many elements a variable opens into. A string or a single value does not open.
fn elements(variable: &Variable) -> Option<u32> {
    Some(variable.size / variable.contents.element_size())
        .filter(|&count| count > 1 && !matches!(variable.contents, Contents::Text { .. }))
}

fn array_of<'m>(machine: &Machine<'m>, reference: u64) -> Option<&'m Variable> {
    machine.program.variables.get(usize::try_from(reference.checked_sub(FIRST_ARRAY)?).ok()?)
}

/// The expression for a name in a list of variables.
fn expression_for(machine: &Machine, arguments: &Value) -> String {
    let array = array_of(machine, arguments["variablesReference"].as_u64().unwrap_or(0));
    let label = array.map(|array| machine.program.name_of(array.address));
    format!("{}{}", label.unwrap_or_default(), arguments["name"].as_str().unwrap_or_default())
}

/// An expression's value, with the fields that the protocol gives a variable or the result of an evaluation.
fn describe(machine: &Machine, name: &str, text: &str, arguments: &Value) -> Result<Value, String> {
    let expression = Expression::parse(machine.program, text)?;
    let style = Style::parse(if arguments["format"]["hex"] == true { "x" } else { "" }).unwrap_or_default();
    let value = show_expression(machine, &expression, style)?;
    let mut described =
        json!({"name": name, "evaluateName": text, "value": value, "result": value, "variablesReference": 0});
    let address = match (&expression, expression.location(machine)) {
        (Expression::Variable(..), Ok(Location::Memory(address, _))) => address,
        _ => expression.evaluate(machine)?.bits(),
    };
    if machine.memory.bytes(address, 1).is_ok() {
        described["memoryReference"] = format!("{address:#010x}").into();
    }
    if let Expression::Variable(variable, None) = &expression
        && let Some(count) = elements(variable)
    {
        let position = machine.program.variables.partition_point(|other| other.address < variable.address);
        (described["variablesReference"], described["indexedVariables"]) =
            ((FIRST_ARRAY + position as u64).into(), count.into());
    }
    Ok(described)
}

fn variables(machine: &Machine, arguments: &Value) -> Value {
    let (program, reference) = (machine.program, arguments["variablesReference"].as_u64().unwrap_or(0));
    let array = array_of(machine, reference);
    let names: Vec<String> = match reference {
        REGISTERS => (0..=Reg::LO.0).map(|number| Reg(number).to_string()).chain(["pc".to_owned()]).collect(),
        FLOATS => (0..32).map(|number| Reg::float(number).to_string()).collect(),
        DATA => {
            let own =
                program.variables.iter().filter(|variable| program.places[variable.place as usize].file.is_some());
            own.map(|variable| program.name_of(variable.address)).collect()
        }
        _ if arguments["filter"] == "named" => Vec::new(),
        _ => {
            let count =
                arguments["count"].as_u64().filter(|&count| count > 0).unwrap_or(MOST_ELEMENTS).min(MOST_ELEMENTS);
            let indices = arguments["start"].as_u64().unwrap_or(0)..array.and_then(elements).unwrap_or(0).into();
            indices.take(count as usize).map(|index| format!("[{index}]")).collect()
        }
    };
    let label = array.map(|array| program.name_of(array.address)).unwrap_or_default();
    names.iter().filter_map(|name| describe(machine, name, &format!("{label}{name}"), arguments).ok()).collect()
}

fn stack_trace(session: &Session, arguments: &Value, first_line: u32) -> Value {
    let program = session.machine().program;
    let frame = |(id, (name, address)): (usize, (String, u32))| {
        let mut frame = json!({"id": id, "name": name, "line": 0, "column": 0});
        if let Some((file, line)) = program.places_of(address).next().and_then(|place| Some((place.file?, place.line)))
        {
            let path = &program.files[file as usize];
            frame["source"] =
                json!({"name": Path::new(path).file_name().map(|name| name.to_string_lossy()), "path": path});
            (frame["line"], frame["column"]) = ((line - 1 + first_line).into(), 1.into());
        }
        frame
    };
    let frames: Vec<Value> = session.frames().take(MOST_FRAMES).enumerate().map(frame).collect();
    let [start, levels] = ["startFrame", "levels"].map(|key| arguments[key].as_u64().unwrap_or(0) as usize);
    let wanted: Vec<&Value> = frames.iter().skip(start).take(if levels == 0 { MOST_FRAMES } else { levels }).collect();
    json!({"stackFrames": wanted, "totalFrames": frames.len()})
}

fn read_memory(machine: &Machine, arguments: &Value) -> Result<Value, String> {
    let base = Expression::parse(machine.program, arguments["memoryReference"].as_str().unwrap_or_default())?
        .evaluate(machine)?
        .bits();
    let (start, count) = (
        base.wrapping_add(arguments["offset"].as_i64().unwrap_or(0) as u32),
        arguments["count"].as_u64().unwrap_or(0).min(MOST_BYTES),
    );
    let bytes: Vec<u8> = (start..=u32::MAX)
        .take(count as usize)
        .map_while(|address| Some(machine.memory.bytes(address, 1).ok()?[0]))
        .collect();
    Ok(
        json!({"address": format!("{start:#010x}"), "unreadableBytes": count - bytes.len() as u64, "data": BASE64_STANDARD.encode(bytes)}),
    )
}

pub fn answer(session: &mut Session, command: &str, arguments: &Value, first_line: u32) -> Result<Value, String> {
    let machine = session.machine();
    Ok(match command {
        "stackTrace" => stack_trace(session, arguments, first_line),
        "scopes" => {
            let scope = |(name, reference): (&str, u64)| json!({"name": name, "variablesReference": reference, "expensive": false});
            json!({"scopes": ([("Registers", REGISTERS), ("Data", DATA), ("Floating-point registers", FLOATS)].map(scope))})
        }
        "variables" => json!({"variables": variables(machine, arguments)}),
        "evaluate" => describe(machine, "", arguments["expression"].as_str().unwrap_or_default(), arguments)?,
        "readMemory" => read_memory(machine, arguments)?,
        "dataBreakpointInfo" => {
            let text = expression_for(machine, arguments);
            match Expression::parse(machine.program, &text).and_then(|expression| session.trigger_on_write(&expression))
            {
                Ok(_) => json!({"dataId": text, "description": text, "accessTypes": ["write"], "canPersist": true}),
                Err(why) => json!({"dataId": null, "description": why}),
            }
        }
        "setVariable" => {
            let (text, program) = (expression_for(machine, arguments), machine.program);
            session.set(
                &Expression::parse(program, &text)?,
                &Expression::parse(program, arguments["value"].as_str().unwrap_or_default())?,
            )?;
            describe(session.machine(), "", &text, arguments)?
        }
        _ => return Err(format!("mipsc does not support the request `{command}`")),
    })
}
