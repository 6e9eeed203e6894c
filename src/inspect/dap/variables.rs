//! The requests that read and change a paused program's values.

use base64::prelude::{BASE64_STANDARD, Engine};
use mipsc_core::isa::Reg;
use mipsc_core::machine::Machine;
use mipsc_core::program::{Contents, Variable};
use serde_json::{Value, json};

use crate::debug::{
    CONTROL_REGISTERS, Expression, Location, Number, Session, Style, label_for, looks_like_address, name_of_register,
    show_expression,
};

pub const MOST_FRAMES: usize = 1000;
const MOST_ELEMENTS: u32 = 10_000;
const MOST_BYTES: u64 = 1 << 20;

/// What a `variablesReference` stands for. Each frame has one, and then so does each variable.
const REGISTERS: u64 = 1;
const FLOATS: u64 = 2;
const DATA: u64 = 3;
const CONTROL: u64 = 4;
const HEAP: u64 = 5;
const FIRST_FRAME: u64 = 6;
const FIRST_ARRAY: u64 = FIRST_FRAME + MOST_FRAMES as u64;

/// One entry of a list of variables.
struct Member {
    name: String,
    expression: String,
}

impl Member {
    fn named(name: String) -> Member {
        Member { expression: name.clone(), name }
    }
}

/// `format.hex` is the protocol's own. `format.style` takes the letters of the prompt's `print`.
fn style_in(arguments: &Value) -> Style {
    let plain = if arguments["format"]["hex"] == true { "x" } else { "" };
    Style::parse(arguments["format"]["style"].as_str().unwrap_or(plain)).unwrap_or_default()
}

/// `.space` says nothing of what it holds, so a client may ask to see it as words.
fn may_be_words(variable: &Variable) -> bool {
    variable.contents == Contents::Space && (variable.address | variable.size).is_multiple_of(4)
}

/// How many elements a variable opens into. A string or a single value does not open.
fn elements(variable: &Variable) -> Option<u32> {
    Some(variable.size / variable.contents.element_size())
        .filter(|&count| count > 1 && !matches!(variable.contents, Contents::Text { .. }))
}

fn heap_words(machine: &Machine) -> u32 {
    machine.services.heap_break.saturating_sub(machine.program.layout.heap.start as u32) / 4
}

/// The elements of an array or of the heap that a request asks for.
fn elements_of(machine: &Machine, reference: u64, arguments: &Value) -> Vec<Member> {
    let program = machine.program;
    let number = |key: &str| arguments[key].as_u64().unwrap_or(0).min(u32::MAX.into()) as u32;
    let wanted = Some(number("count")).filter(|&count| count > 0).unwrap_or(MOST_ELEMENTS).min(MOST_ELEMENTS);
    let indices = |count: u32| (number("start")..count).take(wanted as usize);
    let words = |start: u32, count: u32| {
        let word = |index| Member { name: format!("[{index}]"), expression: format!("*{:#010x}", start + 4 * index) };
        indices(count).map(word).collect()
    };
    let position = reference.checked_sub(FIRST_ARRAY).and_then(|position| usize::try_from(position).ok());
    match position.and_then(|position| program.variables.get(position)) {
        _ if arguments["filter"] == "named" => Vec::new(),
        Some(array) if may_be_words(array) && style_in(arguments).contents == Some(Contents::Words) => {
            words(array.address, array.size / 4)
        }
        Some(array) => {
            let label = program.name_of(array.address);
            let element = |index| Member { name: format!("[{index}]"), expression: format!("{label}[{index}]") };
            indices(elements(array).unwrap_or(0)).map(element).collect()
        }
        None if reference == HEAP => words(program.layout.heap.start as u32, heap_words(machine)),
        None => Vec::new(),
    }
}

fn members(session: &Session, arguments: &Value) -> Vec<Member> {
    let machine = session.machine();
    let program = machine.program;
    let register = |register: Reg| {
        let name = name_of_register(register);
        Member { expression: format!("${}", name.trim_start_matches('$')), name }
    };
    match arguments["variablesReference"].as_u64().unwrap_or(0) {
        REGISTERS => {
            let counter = Member { name: "pc".to_owned(), expression: "$pc".to_owned() };
            (0..=Reg::LO.0).map(Reg).map(register).chain([counter]).collect()
        }
        FLOATS => (0..32).map(Reg::float).map(register).collect(),
        CONTROL => CONTROL_REGISTERS.iter().map(|control| register(control.1)).collect(),
        DATA => {
            let own = program.variables.iter().filter(|it| program.places[it.place as usize].file.is_some());
            own.map(|variable| Member::named(program.name_of(variable.address))).collect()
        }
        reference @ FIRST_FRAME..FIRST_ARRAY => {
            let Some(frame) = session.frames().nth((reference - FIRST_FRAME) as usize) else { return Vec::new() };
            let most =
                arguments["count"].as_u64().filter(|&count| count > 0).map_or(MOST_ELEMENTS, |count| count as u32);
            let slots = frame.slots(program, most.min(MOST_ELEMENTS)).into_iter().map(|slot| {
                let holds = slot.holds.map(|holds| format!(" {holds}")).unwrap_or_default();
                Member {
                    name: format!("{}($sp){holds}", slot.address - frame.bottom),
                    expression: format!("*{:#010x}", slot.address),
                }
            });
            slots.collect()
        }
        reference => elements_of(machine, reference, arguments),
    }
}

/// The expression for the variable that a request names.
fn expression_for(session: &Session, arguments: &Value) -> String {
    let name = arguments["name"].as_str().unwrap_or_default();
    let index = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.parse::<u32>().ok());
    let mut narrowed = json!({"variablesReference": arguments["variablesReference"], "format": arguments["format"]});
    if let Some(index) = index {
        narrowed["start"] = index.into();
        narrowed["count"] = 1.into();
    }
    let found = members(session, &narrowed).into_iter().find(|member| member.name == name);
    found.map_or_else(|| name.to_owned(), |member| member.expression)
}

/// An expression's value, with the fields that the protocol gives a variable or the result of an evaluation.
fn describe(session: &Session, name: &str, text: &str, arguments: &Value) -> Result<Value, String> {
    let machine = session.machine();
    let expression = session.parse(text)?;
    let is_string =
        matches!(&expression, Expression::Variable(it, None) if matches!(it.contents, Contents::Text { .. }));
    let is_styled = arguments["format"]["style"].is_string();
    let style = if is_string && is_styled { Style::default() } else { style_in(arguments).radix_alone() };
    let value = show_expression(machine, &expression, style)?;
    let mut described =
        json!({"name": name, "evaluateName": text, "value": value, "result": value, "variablesReference": 0});
    let number = expression.evaluate(machine)?;
    let bits = number.bits();
    let address = match (&expression, expression.location(machine)) {
        (Expression::Variable(..), Ok(Location::Memory(address, _))) => address,
        _ => bits,
    };
    if machine.memory.bytes(address, 1).is_ok() {
        described["memoryReference"] = format!("{address:#010x}").into();
    }
    if let Expression::Variable(variable, None) = &expression
        && let Some(count) = elements(variable)
    {
        let position = machine.program.variables.partition_point(|other| other.address < variable.address);
        described["variablesReference"] = (FIRST_ARRAY + position as u64).into();
        described["indexedVariables"] = count.into();
        described["mayBeWords"] = may_be_words(variable).into();
    } else if matches!(number, Number::Integer(_)) && !is_string && looks_like_address(machine, bits) {
        described["asAddress"] = format!("{bits:#010x}").into();
        described["pointsTo"] = label_for(machine.program, bits).into();
    }
    Ok(described)
}

/// The address that a request gives under `key`, with its `offset`.
pub fn address_in(session: &Session, arguments: &Value, key: &str) -> Result<u32, String> {
    let base = session.parse(arguments[key].as_str().unwrap_or_default())?.evaluate(session.machine())?.bits();
    Ok(base.wrapping_add(arguments["offset"].as_i64().unwrap_or(0) as u32))
}

fn read_memory(session: &Session, arguments: &Value) -> Result<Value, String> {
    let start = address_in(session, arguments, "memoryReference")?;
    let count = arguments["count"].as_u64().unwrap_or(0).min(MOST_BYTES);
    let byte = |address: u32| Some(session.machine().memory.bytes(address, 1).ok()?[0]);
    let bytes: Vec<u8> = (start..=u32::MAX).take(count as usize).map_while(byte).collect();
    let unreadable = count - bytes.len() as u64;
    Ok(
        json!({"address": format!("{start:#010x}"), "unreadableBytes": unreadable, "data": BASE64_STANDARD.encode(bytes)}),
    )
}

fn scopes(session: &Session, arguments: &Value) -> Value {
    let frame = FIRST_FRAME + arguments["frameId"].as_u64().unwrap_or(0).min(MOST_FRAMES as u64 - 1);
    let named = [
        ("Registers", REGISTERS),
        ("Data", DATA),
        ("Floating-point registers", FLOATS),
        ("Stack frame", frame),
        ("Control registers", CONTROL),
    ];
    let scope = |(name, reference)| json!({"name": name, "variablesReference": reference, "expensive": false});
    let mut scopes = named.map(scope).to_vec();
    if let words @ 1.. = heap_words(session.machine()) {
        scopes.push(json!({"name": "Heap", "variablesReference": HEAP, "indexedVariables": words, "expensive": false}));
    }
    json!({"scopes": scopes})
}

pub fn answer(session: &mut Session, command: &str, arguments: &Value) -> Result<Value, String> {
    let text = |key: &str| arguments[key].as_str().unwrap_or_default();
    Ok(match command {
        "scopes" => scopes(session, arguments),
        "variables" => {
            let described = |member: Member| describe(session, &member.name, &member.expression, arguments).ok();
            json!({"variables": members(session, arguments).into_iter().filter_map(described).collect::<Vec<Value>>()})
        }
        "evaluate" => describe(session, "", text("expression"), arguments)?,
        "readMemory" => read_memory(session, arguments)?,
        "dataBreakpointInfo" => {
            let id = expression_for(session, arguments);
            match session.parse(&id).and_then(|expression| session.watched(&expression)) {
                Ok(_) => {
                    json!({"dataId": id, "description": id, "accessTypes": ["write", "read", "readWrite"], "canPersist": true})
                }
                Err(why) => json!({"dataId": null, "description": why}),
            }
        }
        "setVariable" | "setExpression" => {
            let target = if command == "setVariable" {
                expression_for(session, arguments)
            } else {
                text("expression").to_owned()
            };
            session.set(&session.parse(&target)?, &session.parse(text("value"))?)?;
            describe(session, "", &target, arguments)?
        }
        _ => return Err(format!("mipsc does not support the request `{command}`")),
    })
}
