//! `mipsc test`: submissions against a suite.

mod report;

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use mipsc_core::status;

use super::arguments::default_dialect;
use crate::error::Error;
use crate::output;
use crate::tools::{grade, workers};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

#[derive(Args)]
pub struct Arguments {
    /// A TOML file, or a folder of NAME.in and NAME.out files
    suite: PathBuf,
    /// Source files, or folders whose source files make one program
    #[arg(required = true)]
    submissions: Vec<PathBuf>,
    /// How many cases at once; by default, one for each core
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// How to report
    #[arg(long, default_value = "text")]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let suite = grade::read_suite(&self.suite, default_dialect()?)?;
        let report = grade::grade(&suite, &self.submissions, workers::count(self.jobs))?;
        match self.format {
            Format::Text => output::print(report::text(&report)),
            Format::Json => output::print_json(&report),
            Format::Junit => output::print(report::junit(&report)),
        }?;
        Ok(if report.all_passed() { 0 } else { status::DIFFERENCE })
    }
}
