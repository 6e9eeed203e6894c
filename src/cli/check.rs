//! `mipsc check`: assembles, looks for mistakes, and only reports.

use clap::Args;
use serde::Serialize;

use super::arguments::ProgramArguments;
use super::format::Format;
use crate::error::Error;
use crate::tools::{lint, report};
use crate::{load, output};
use mipsc_assemble::Diagnostic;
use mipsc_native::process::tell;
use serde_json::Value;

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
    diagnostics: Vec<Entry>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Entry {
    OfAssembler(Diagnostic),
    OfAnalysis(Value),
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        if self.format == Format::Text {
            let assembly = self.program.assemble()?;
            lint::warnings(&assembly).iter().for_each(|warning| tell(&warning.text(&assembly.program)));
            return Ok(0);
        }
        let options = self.program.options()?;
        let as_json = |diagnostics: &[Diagnostic]| -> Vec<Entry> {
            diagnostics
                .iter()
                .filter(|found| found.is_error() || !options.settings.no_warnings)
                .cloned()
                .map(Entry::OfAssembler)
                .collect()
        };
        let (dialect, diagnostics) = match load::assemble_files(&self.program.sources, &options) {
            Ok(assembly) => {
                let mut diagnostics = as_json(&assembly.warnings);
                diagnostics.extend(lint::warnings_as_json(&assembly).into_iter().map(Entry::OfAnalysis));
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
