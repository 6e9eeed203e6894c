//! `mipsc check`: assembles, looks for mistakes, and only reports.

use std::path::Path;

use clap::Args;
use mipsc_inspect::lint;
use serde::Serialize;

use super::arguments::ProgramArguments;
use super::format::Format;
use crate::error::Error;
use crate::tools::report;
use crate::{load, output};
use mipsc_assemble::{Assembly, Diagnostic, Options};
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

/// Assembles the program. If it is hand-written and has no named dialect, this also asks whether any one simulator would.
fn assemble(program: &ProgramArguments, options: &Options) -> Result<Assembly, Error> {
    let sources: Vec<_> = program.sources.iter().map(|path| load::source(path)).collect::<Result<_, _>>()?;
    let mut assembly = load::assemble_sources(sources.clone(), options)?;
    if !assembly.program.faithful && !assembly.program.is_compiled {
        let handler = options.exception_file.as_deref().map(load::source).transpose()?;
        let sources: Vec<_> = handler.into_iter().chain(sources).collect();
        let mut include = |path: &Path| load::include(&options.settings.files, path);
        assembly.warnings.extend(mipsc_assemble::without_a_simulator(&sources, options, &mut include));
    }
    Ok(assembly)
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let options = self.program.options()?;
        if self.format == Format::Text {
            let assembly = assemble(&self.program, &options)?;
            output::tell_diagnostics(if options.settings.no_warnings { &[] } else { &assembly.warnings });
            lint::warnings(&assembly).iter().for_each(|warning| tell(&warning.text(&assembly.program)));
            return Ok(0);
        }
        let as_json = |diagnostics: &[Diagnostic]| -> Vec<Entry> {
            diagnostics
                .iter()
                .filter(|found| found.is_error() || !options.settings.no_warnings)
                .cloned()
                .map(Entry::OfAssembler)
                .collect()
        };
        let (dialect, diagnostics) = match assemble(&self.program, &options) {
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
