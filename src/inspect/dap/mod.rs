//! The Debug Adapter Protocol, apart from how its messages travel and where its programs come from.
//!
//! A client may also send the requests that start with `mipsc/`, which docs/editors.md lists.

mod adapter;
mod code;
mod measurements;
mod outbox;
mod variables;

use mipsc_assemble::{Options, dialect_named};
use serde_json::Value;

use crate::units::{parse_display, parse_speed};
pub use adapter::Adapter;
pub use outbox::Outbox;

pub fn command_of(request: &Value) -> &str {
    request["command"].as_str().unwrap_or_default()
}

pub fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The answer to `initialize`.
pub fn capabilities() -> Value {
    let features = [
        "ConfigurationDoneRequest",
        "ConditionalBreakpoints",
        "FunctionBreakpoints",
        "DataBreakpoints",
        "InstructionBreakpoints",
        "StepBack",
        "SetVariable",
        "SetExpression",
        "EvaluateForHovers",
        "ReadMemoryRequest",
        "DisassembleRequest",
        "SteppingGranularity",
        "ExceptionInfoRequest",
    ];
    features.map(|feature| (format!("supports{feature}"), true)).into_iter().collect()
}

/// Applies the keys of a launch configuration that shape the program.
pub fn configure(options: &mut Options, launch: &Value) -> Result<(), String> {
    let text = |key: &str| launch[key].as_str().map(str::trim).filter(|text| !text.is_empty());
    if let Some(name) = text("dialect") {
        options.dialect = dialect_named(name).ok_or_else(|| format!("there is no dialect `{name}`"))?;
    }
    if let Some(name) = text("memory") {
        options.memory =
            serde_json::from_value(name.into()).map_err(|_| format!("there is no memory layout `{name}`"))?;
    }
    if let Some(display) = text("display") {
        options.display = parse_display(display).map_err(|why| format!("`display`: {why}"))?;
    }
    options.settings.viewing.speed =
        text("speed").map(parse_speed).transpose().map_err(|why| format!("`speed`: {why}"))?;
    // JavaScript's numbers cannot hold every seed, so it may be a string.
    let seed = text("seed").map(str::to_owned).or_else(|| launch["seed"].as_number().map(ToString::to_string));
    let whole =
        |seed: String| seed.parse::<i128>().map(|seed| seed as u64).map_err(|_| "`seed` must be a whole number");
    options.settings.seed = seed.map(whole).transpose()?;
    options.entry = text("entry").map(str::to_owned);
    options.exception_file = text("exceptionFile").map(Into::into);
    options.delay_slots = launch["delaySlots"] == true;
    options.self_modifying = launch["selfModifying"] == true;
    options.settings.sanitize = launch["sanitize"] == true;
    Ok(())
}
