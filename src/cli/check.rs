//! `mipsc check`: assembles, and only reports.

use clap::Args;
use serde::Serialize;

use super::arguments::ProgramArguments;
use super::format::Format;
use crate::error::Error;
use crate::tools::report;
use crate::{load, output};
use mipsc_assemble::Diagnostic;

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
    diagnostics: Vec<Diagnostic>,
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        if self.format == Format::Text {
            return self.program.assemble().map(|_| 0);
        }
        let (dialect, diagnostics) = match load::assemble_files(&self.program.sources, &self.program.options()?) {
            Ok(assembly) => (Some(assembly.program.simulator.to_string()), assembly.warnings),
            Err(Error::Rejected(diagnostics)) => (None, diagnostics),
            Err(other) => return Err(other),
        };
        let ok = dialect.is_some();
        output::print_json(&Report { version: report::VERSION, ok, dialect, diagnostics })?;
        Ok(if ok { 0 } else { mipsc_core::status::REJECTED })
    }
}
