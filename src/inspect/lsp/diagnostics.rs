//! The errors and warnings that the server shows.

use std::path::{Path, PathBuf};

use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Range};
use mipsc_assemble::{Occurrence, Part, lines_of};
use serde_json::{Value, json};

use super::workspace::{Workspace, range};
use crate::lint;

/// The file and the range of a diagnostic or a note, in the form that `check --format json` gives.
fn place_of(workspace: &Workspace, found: &Value) -> Option<(PathBuf, Range)> {
    let named = Path::new(found["file"].as_str()?);
    let open = workspace.opened(named);
    let line = found["line"].as_u64()? as u32 - 1;
    let text = open.and_then(|(_, text)| lines_of(text).nth(line as usize)).or(found["source"].as_str())?;
    let column = |key: &str| {
        text.chars().take(found[key].as_u64().unwrap_or(1) as usize - 1).map(char::len_utf16).sum::<usize>() as u32
    };
    Some((open.map_or(named, |(open, _)| open).to_owned(), range(line, &(column("column")..column("end_column")))))
}

/// The diagnostics of the program that a file belongs to, each with its own file.
pub fn diagnostics(workspace: &Workspace, file: &Path) -> Vec<(PathBuf, Diagnostic)> {
    let found: Vec<Value> = match workspace.assemble(file) {
        Ok(Ok(assembly)) => {
            assembly.warnings.iter().map(|found| json!(found)).chain(lint::warnings_as_json(&assembly)).collect()
        }
        Ok(Err(diagnostics)) => diagnostics.iter().map(|found| json!(found)).collect(),
        Err(error) => vec![json!({"severity": "error", "message": error, "is_of_project": true})],
    };
    // A file of macros or constants is not a whole program, and is not at fault for that.
    let is_code =
        |word: &Occurrence| word.part == Part::Operation && word.in_macro.is_none() && !word.text.starts_with('.');
    let has_code = || workspace.index(file).0[0].1.iter().any(is_code);
    let convert = |found: &Value| {
        let whole = || (found["is_of_project"] == true || has_code()).then(|| (file.to_owned(), Range::default()));
        let (path, range) = place_of(workspace, found).or_else(whole)?;
        let related = |note: &Value| {
            let (path, range) = place_of(workspace, note)?;
            let message = note["message"].as_str()?.to_owned();
            Some(DiagnosticRelatedInformation { location: workspace.location(&path, range)?, message })
        };
        let tip = found["tip"].as_str().map(|tip| format!("\ntip: {tip}")).unwrap_or_default();
        let diagnostic = Diagnostic {
            range,
            severity: Some(if found["severity"] == "error" {
                DiagnosticSeverity::ERROR
            } else {
                DiagnosticSeverity::WARNING
            }),
            code: found["name"].as_str().map(|name| NumberOrString::String(name.to_owned())),
            source: Some("mipsc".to_owned()),
            message: format!("{}{tip}", found["message"].as_str()?),
            related_information: Some(found["notes"].as_array().into_iter().flatten().filter_map(related).collect()),
            ..Diagnostic::default()
        };
        Some((path, diagnostic))
    };
    found.iter().filter_map(convert).collect()
}
