//! `mipsc test`: submissions against a suite.

mod case;
mod report;
mod suite;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use clap::{Args, ValueEnum};
use mipsc_core::program::FileAccess;
use mipsc_core::status;
use mipsc_native::platform;

use crate::error::Error;
use crate::load;
use crate::output::{self, Scratch};
use crate::tools::workers;
use case::Verdict;
use mipsc_assemble::Assembly;
use report::Report;
use suite::Suite;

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

/// A submission's source files, and the folder that it may include from.
fn sources(submission: &Path) -> Result<(Vec<PathBuf>, PathBuf), Error> {
    if !submission.is_dir() {
        return Ok((vec![submission.to_owned()], load::folder_of(submission).to_owned()));
    }
    let mut files = load::sources_in(submission)?;
    // A link could make the suite's own files, or another student's, part of the submission.
    files.retain(|file| !file.is_symlink());
    if files.is_empty() {
        return Err(Error::Usage(format!("{} holds no .s or .asm files", submission.display())));
    }
    Ok((files, submission.to_owned()))
}

fn assemble(suite: &Suite, submission: &Path) -> Result<Assembly, Error> {
    let (files, folder) = sources(submission)?;
    let mut options = suite.options.clone();
    options.settings.files = FileAccess::Within(folder);
    let own = load::without_included(&files)?;
    let [before, after] = [&suite.before, &suite.after]
        .map(|paths| paths.iter().map(|path| load::source(path)).collect::<Result<Vec<_>, _>>());
    load::assemble_sources(before?.into_iter().chain(own).chain(after?).collect(), &options)
}

impl Arguments {
    pub fn run(self) -> Result<u8, Error> {
        let suite = Suite::read(&self.suite)?;
        for submission in &self.submissions {
            submission.metadata().map_err(|error| Error::Unreadable(submission.clone(), error))?;
        }
        let mut scratch = Scratch::new()?;
        let watch = scratch.watch();
        let (suite, folder) = (&suite, scratch.path());
        let tasks = self.submissions.iter().enumerate().flat_map(|(number, submission)| {
            let assembled = Rc::new(assemble(suite, submission).map_err(|error| error.to_string()));
            suite.cases.iter().map(move |case| {
                let (assembled, error) = (Rc::clone(&assembled), assembled.as_ref().as_ref().err().cloned());
                let work = move || {
                    assembled.as_ref().as_ref().map_or_else(
                        |_| Verdict::failed("the submission does not assemble"),
                        |assembly| case::run(suite, case, assembly, folder),
                    )
                };
                Ok(((number, case, error), work))
            })
        });
        let mut report = Report::new(&self.submissions);
        let tasks = tasks.take_while(|_| platform::interruption().is_none());
        let result = workers::run_in_order(workers::count(self.jobs), tasks, |(number, case, error), verdict| {
            report.add(number, case, error, verdict.unwrap_or_else(|| Verdict::failed("its process was killed")));
            Ok(())
        });
        let is_interrupted = platform::interruption().is_some();
        drop((scratch, watch));
        if is_interrupted {
            platform::end_by_interrupt();
        }
        result?;
        match self.format {
            Format::Text => output::print(report.text()),
            Format::Json => output::print_json(&report),
            Format::Junit => output::print(report.junit()),
        }?;
        Ok(if report.all_passed() { 0 } else { status::DIFFERENCE })
    }
}
