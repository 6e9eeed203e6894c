//! `mipsc test`: submissions against a suite.

mod export;
mod gradebook;
mod junit;
mod text;

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use mipsc_core::program::printable;
use mipsc_core::status;
use mipsc_native::process::tell;

use super::arguments::default_dialect;
use crate::error::Error;
use crate::output;
use crate::tools::grade::{self, Layout, Unmarked};
use crate::tools::workers;

/// More submissions than this get a table.
const MOST_IN_FULL: usize = 10;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Each failure; for a class, a table and the commonest failures
    Text,
    /// Each failure, for a class too
    Full,
    Json,
    Junit,
    /// A row for each submission, with a column for each case
    Csv,
    /// The marks, for Canvas's gradebook to import
    Canvas,
    /// The marks, as a Moodle assignment's grading worksheet
    Moodle,
    /// Gradescope's results.json, for one submission
    Gradescope,
}

#[derive(Args)]
pub struct Arguments {
    /// A TOML file, or a folder of NAME.in and NAME.out files
    suite: PathBuf,
    /// Source files, folders or archives; or a class: a course site's download, or a folder with an item for each student
    #[arg(required = true)]
    submissions: Vec<PathBuf>,
    /// How many cases at once; by default, one for each core
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// How to report
    #[arg(long, default_value = "text")]
    format: Format,
    /// The heading of the column for `--format canvas`, such as "Lab 1 (5012)" [default: the suite's name]
    #[arg(long, value_name = "TITLE")]
    assignment: Option<String>,
    /// Write a file for each student into this folder
    #[arg(long, value_name = "DIR")]
    feedback: Option<PathBuf>,
    /// What each path holds
    #[arg(long, default_value = "auto")]
    layout: Layout,
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let suites = grade::read_suite(&self.suite, default_dialect()?)?;
        let is_gradescope = self.format == Format::Gradescope;
        let layout = if is_gradescope && self.layout == Layout::Auto { Layout::Single } else { self.layout };
        let intake = grade::take_in(&self.submissions, layout, &suites)?;
        if is_gradescope && intake.hand_ins.len() > 1 {
            return Err(Error::Usage("`--format gradescope` reports on one submission".to_owned()));
        }
        let is_class = intake.has_class || intake.hand_ins.len() > MOST_IN_FULL;
        let report = grade::grade(&suites, intake, workers::count(self.jobs))?;
        if let Some(unmarked) = report.unmarked.first().filter(|_| is_gradescope) {
            return Err(Error::System(unmarked.reason.clone()));
        }
        if let Some(folder) = &self.feedback {
            export::write_feedback(&report, folder)?;
        }
        let cases = || suites.iter().flat_map(|suite| suite.cases.iter().map(move |case| (suite, case)));
        match self.format {
            Format::Text if is_class => output::print(text::table(&report)),
            Format::Text | Format::Full => output::print(text::in_full(&report)),
            Format::Json => output::print_json(&report),
            Format::Junit => output::print(junit::xml(&report)),
            Format::Csv => {
                output::print(export::csv(&report, cases().map(|(suite, case)| suite.title(case)).collect()))
            }
            Format::Canvas => {
                let name = self.suite.file_stem().unwrap_or_default().to_string_lossy();
                let possible = cases().map(|(_, case)| case.points).sum();
                output::print(gradebook::canvas(&report, self.assignment.as_deref().unwrap_or(&name), possible))
            }
            Format::Moodle => output::print(gradebook::moodle(&report)),
            Format::Gradescope => output::print_json(&export::gradescope(&report.submissions[0])),
        }?;
        if !matches!(self.format, Format::Text | Format::Full) {
            tell(&text::unmatched(&report));
        }
        let nameless = gradebook::without_ids(&report);
        if matches!(self.format, Format::Canvas | Format::Moodle) && !nameless.is_empty() {
            tell(&format!(
                "warning: the site's id is not known for {}; mark its own download\n",
                printable(&nameless.join(", "))
            ));
        }
        for Unmarked { student, reason } in &report.unmarked {
            tell(&format!("error: {} has no mark, through no fault of its own: {reason}\n", printable(&student.name)));
        }
        Ok(match () {
            () if !report.unmarked.is_empty() => status::SYSTEM,
            () if report.all_passed() => 0,
            () => status::DIFFERENCE,
        })
    }
}
