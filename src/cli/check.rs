//! `mipsc check`: assembles, looks for mistakes, and only reports.

use clap::Args;
use serde::Serialize;

use super::arguments::ProgramArguments;
use super::format::Format;
use crate::error::Error;
use crate::tools::{lint, report};
use crate::{load, output};
use mipsc_assemble::{Assembly, Diagnostic};
use mipsc_core::program::Program;
use mipsc_core::warning::Warning;
use mipsc_native::process::tell;
use serde_json::{Value, json};

#[derive(Args)]
pub struct Arguments {
    /// How to report
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    program: ProgramArguments,
}

#[derive(Serialize)]
struct Report {
    version: u32,
    ok: bool,
    dialect: Option<String>,
    diagnostics: Vec<Value>,
}

/// A message about a whole line, with the fields that the assembler's diagnostics have.
fn located(assembly: &Assembly, place: u32, message: &str) -> Value {
    let Program { places, files, .. } = &assembly.program;
    let (file, line) = (places[place as usize].file.unwrap_or(0) as usize, places[place as usize].line);
    let source = assembly.lines(file).nth(line as usize - 1).unwrap_or_default();
    let column = source.chars().take_while(|character| character.is_whitespace()).count() + 1;
    let end_column = source.trim_end().chars().count() + 1;
    json!({"message": message, "file": files[file], "line": line, "column": column, "end_column": end_column, "source": source})
}

fn warning_as_json(assembly: &Assembly, warning: &Warning) -> Value {
    let mut value = located(assembly, warning.place, &warning.message);
    value["severity"] = "warning".into();
    value["name"] = warning.check.name().into();
    value["tip"] = warning.tip.clone().into();
    value["notes"] = warning.note.iter().map(|note| located(assembly, note.place, &note.message)).collect();
    value
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        if self.format == Format::Text {
            let assembly = self.program.assemble()?;
            lint::warnings(&assembly).iter().for_each(|warning| tell(&warning.text(&assembly.program)));
            return Ok(0);
        }
        let options = self.program.options()?;
        let as_json = |diagnostics: &[Diagnostic]| -> Vec<Value> {
            diagnostics
                .iter()
                .filter(|found| found.is_error() || !options.settings.no_warnings)
                .map(|found| json!(found))
                .collect()
        };
        let (dialect, diagnostics) = match load::assemble_files(&self.program.sources, &options) {
            Ok(assembly) => {
                let mut diagnostics = as_json(&assembly.warnings);
                diagnostics.extend(lint::warnings(&assembly).iter().map(|warning| warning_as_json(&assembly, warning)));
                (Some(assembly.program.simulator.to_string()), diagnostics)
            }
            Err(Error::Rejected(diagnostics)) => (None, as_json(&diagnostics)),
            Err(other) => return Err(other),
        };
        let ok = dialect.is_some();
        output::print_json(&Report { version: report::VERSION, ok, dialect, diagnostics })?;
        Ok(if ok { 0 } else { mipsc_core::status::REJECTED })
    }
}
