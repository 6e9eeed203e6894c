//! The server's answer to each request, and its diagnostics.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mipsc_assemble::{Occurrence, Part, forms_of, operations};
use mipsc_core::isa::Reg;
use serde_json::{Value, json};

use super::protocol::{range, uri};
use crate::tools::lint;
use crate::tools::project::is_same_file;
use crate::tools::workspace::{Index, Mention, Workspace, is_definition};

/// The protocol's numbers for kinds of symbol and of completion.
mod kind {
    pub const FUNCTION: u8 = 12;
    pub const VARIABLE: u8 = 13;
    pub const CONSTANT: u8 = 14;
    pub const COMPLETE_REGISTER: u8 = 6;
    pub const COMPLETE_KEYWORD: u8 = 14;
    pub const COMPLETE_NAME: u8 = 18;
}

/// The file and the range of a diagnostic or a note, in the form that `check --format json` gives.
fn place_of(workspace: &Workspace, found: &Value) -> Option<(PathBuf, Value)> {
    let named = Path::new(found["file"].as_str()?);
    let open = workspace.open.iter().find(|(open, _)| is_same_file(open, named));
    let line = found["line"].as_u64()? as u32 - 1;
    let text = open.and_then(|(_, text)| text.lines().nth(line as usize)).or(found["source"].as_str())?;
    let column = |key: &str| {
        text.chars().take(found[key].as_u64().unwrap_or(1) as usize - 1).map(char::len_utf16).sum::<usize>() as u32
    };
    Some((open.map_or(named, |(open, _)| open).to_owned(), range(line, &(column("column")..column("end_column")))))
}

/// The diagnostics of the program that a file belongs to, each with its own file.
pub fn diagnostics(workspace: &Workspace, file: &Path) -> Vec<(PathBuf, Value)> {
    let found: Vec<Value> = match workspace.assemble(file) {
        Ok(Ok(assembly)) => {
            assembly.warnings.iter().map(|found| json!(found)).chain(lint::warnings_as_json(&assembly)).collect()
        }
        Ok(Err(diagnostics)) => diagnostics.iter().map(|found| json!(found)).collect(),
        Err(error) => vec![
            json!({"severity": "error", "message": error.to_string().trim_start_matches("error: "), "is_of_project": true}),
        ],
    };
    // A file of macros or constants is not a whole program, and is not at fault for that.
    let is_code =
        |word: &Occurrence| word.part == Part::Operation && word.in_macro.is_none() && !word.text.starts_with('.');
    let has_code = || workspace.index(file).0[0].1.iter().any(is_code);
    let convert = |found: &Value| {
        let whole = || (found["is_of_project"] == true || has_code()).then(|| (file.to_owned(), range(0, &(0..0))));
        let (path, range) = place_of(workspace, found).or_else(whole)?;
        let related = |note: &Value| {
            let (path, range) = place_of(workspace, note)?;
            Some(json!({"location": {"uri": uri(&path), "range": range}, "message": note["message"]}))
        };
        let tip = found["tip"].as_str().map(|tip| format!("\ntip: {tip}")).unwrap_or_default();
        let mut diagnostic = json!({
            "range": range,
            "severity": if found["severity"] == "error" { 1 } else { 2 },
            "source": "mipsc",
            "message": format!("{}{tip}", found["message"].as_str()?),
            "relatedInformation": found["notes"].as_array().into_iter().flatten().filter_map(related).collect::<Value>(),
        });
        if let Some(name) = found.get("name") {
            diagnostic["code"] = name.clone();
        }
        Some((path, diagnostic))
    };
    found.iter().filter_map(convert).collect()
}

fn location(index: &Index, mention: Mention) -> Value {
    let word = index.word(mention);
    json!({"uri": uri(&index.0[mention.0].0), "range": range(word.line, &word.columns)})
}

fn completions(index: &Index, line: u32, column: u32) -> Value {
    let is_operand =
        index.0[0].1.iter().any(|word| word.line == line && word.part == Part::Operation && word.columns.end < column);
    // Editors disagree on whether `$` and `.` are part of a word, so each item says what it replaces.
    let replaced = range(
        line,
        &index.at(line, column).map_or(column..column, |mention| index.word(mention).columns.start..column),
    );
    let item = |label: &str, kind: u8, detail: Option<&str>| json!({"label": label, "kind": kind, "detail": detail, "textEdit": {"range": replaced, "newText": label}});
    let words = index.mentions().map(|mention| index.word(mention));
    let names = words.filter(|word| is_definition(word) && (word.part != Part::Macro) == is_operand);
    let mut items: Vec<Value> = names.map(|word| item(&word.text, kind::COMPLETE_NAME, None)).collect();
    if is_operand {
        let registers = (0..32).flat_map(|number| [Reg(number), Reg::float(number.into())]);
        items.extend(registers.map(|register| item(&register.to_string(), kind::COMPLETE_REGISTER, None)));
    } else {
        items.extend(
            operations()
                .into_iter()
                .map(|name| item(name, kind::COMPLETE_KEYWORD, forms_of(name).first().map(|(_, what)| *what))),
        );
    }
    items.into()
}

fn outline(words: &[Occurrence]) -> Value {
    let mut is_data = false;
    let symbol = |word: &Occurrence| {
        if matches!(word.text.as_str(), ".data" | ".kdata" | ".text" | ".ktext") {
            is_data = word.text.ends_with("data");
        }
        let kind = match word.part {
            Part::Label if word.in_macro.is_some() => return None,
            Part::Label if is_data => kind::VARIABLE,
            Part::Label | Part::Macro => kind::FUNCTION,
            Part::Constant => kind::CONSTANT,
            _ => return None,
        };
        let range = range(word.line, &word.columns);
        Some(json!({"name": word.text, "kind": kind, "range": range, "selectionRange": range}))
    };
    words.iter().filter_map(symbol).collect()
}

fn rename(index: &Index, mentions: &[Mention], name: &str) -> Result<Value, String> {
    if let Some(objection) = index.objection_to(name) {
        return Err(objection);
    }
    let mut changes = BTreeMap::<String, Vec<Value>>::new();
    for &mention in mentions {
        let edit = json!({"range": location(index, mention)["range"], "newText": name});
        changes.entry(uri(&index.0[mention.0].0)).or_default().push(edit);
    }
    if changes.is_empty() {
        Err("only a label, a constant or a macro can be renamed".to_owned())
    } else {
        Ok(json!({"changes": changes}))
    }
}

/// The answer to a request, or `None` if the server does not know the method.
pub fn answer(workspace: &Workspace, method: &str, parameters: &Value, file: &Path) -> Option<Result<Value, String>> {
    let (method, index) = (method.strip_prefix("textDocument/")?, workspace.index(file));
    let [line, column] = ["line", "character"].map(|key| parameters["position"][key].as_u64().unwrap_or(0) as u32);
    let mention = index.at(line, column);
    let references = || mention.map(|mention| index.references(mention)).unwrap_or_default();
    Some(Ok(match method {
        "hover" => mention
            .and_then(|mention| workspace.describe(&index, mention))
            .map(|text| json!({"contents": {"kind": "markdown", "value": text}}))
            .into(),
        "completion" => completions(&index, line, column),
        "definition" => {
            mention.and_then(|mention| index.definition(mention)).map(|found| location(&index, found)).into()
        }
        "references" => {
            let is_wanted = |found: &Mention| {
                parameters["context"]["includeDeclaration"] != false || !is_definition(index.word(*found))
            };
            references().into_iter().filter(is_wanted).map(|found| location(&index, found)).collect()
        }
        "rename" => return Some(rename(&index, &references(), parameters["newName"].as_str().unwrap_or_default())),
        "documentSymbol" => outline(&index.0[0].1),
        _ => return None,
    }))
}
