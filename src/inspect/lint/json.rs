//! Warnings in the JSON form of the assembler's diagnostics.

use mipsc_assemble::Assembly;
use mipsc_core::program::Program;
use mipsc_core::warning::Warning;
use serde_json::{Value, json};

/// A message about a whole line, with the fields that the assembler's diagnostics have.
fn located(assembly: &Assembly, place: u32, message: &str) -> Value {
    let Program { places, files, .. } = &assembly.program;
    let (file, line) = (places[place as usize].file.unwrap_or(0) as usize, places[place as usize].line);
    let source = assembly.lines(file).nth(line as usize - 1).unwrap_or_default();
    let column = source.chars().take_while(|character| character.is_whitespace()).count() + 1;
    let end_column = source.trim_end().chars().count() + 1;
    json!({"message": message, "file": files[file], "line": line, "column": column, "end_column": end_column, "source": source})
}

pub fn warning_as_json(assembly: &Assembly, warning: &Warning) -> Value {
    let mut value = located(assembly, warning.place, &warning.message);
    value["severity"] = "warning".into();
    value["name"] = warning.check.name().into();
    value["tip"] = warning.tip.clone().into();
    value["notes"] = warning.note.iter().map(|note| located(assembly, note.place, &note.message)).collect();
    value
}
