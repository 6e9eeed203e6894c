//! Grading: every case of a suite against every submission.

mod case;
mod folder_suite;
mod picture;
mod report;
mod suite;
mod toml_suite;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mipsc_assemble::{Assembly, Dialect};
use mipsc_core::program::FileAccess;
use mipsc_native::os;

use super::workers;
use crate::error::{Error, shown};
use crate::files::Scratch;
use crate::load;
use case::Verdict;
pub use report::{Report, Submission};
use suite::Suite;
pub use suite::read_text;

/// Reads a TOML file or a folder. `dialect` is for a suite that names none.
pub fn read_suite(path: &Path, dialect: Dialect) -> Result<Suite, Error> {
    let suite =
        if path.is_dir() { folder_suite::read_suite(path, dialect) } else { toml_suite::read_suite(path, dialect) }?;
    if suite.cases.is_empty() { Err(Error::Usage(format!("{} has no cases", shown(path)))) } else { Ok(suite) }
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
        return Err(Error::Usage(format!("{} holds no .s or .asm files", shown(submission))));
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

/// Runs the cases, `jobs` at a time. Each submission is assembled once.
pub fn grade(suite: &Suite, submissions: &[PathBuf], jobs: usize) -> Result<Report, Error> {
    for submission in submissions {
        submission.metadata().map_err(|error| Error::Unreadable(submission.clone(), error))?;
    }
    // After Ctrl-C the running cases end and no more begin. The process ends when this folder has been removed.
    let scratch = Scratch::new()?;
    let folder = scratch.path();
    let tasks = submissions.iter().enumerate().flat_map(|(number, submission)| {
        let assembled = Arc::new(assemble(suite, submission).map_err(|error| error.to_string()));
        suite.cases.iter().map(move |case| {
            let (assembled, error) = (Arc::clone(&assembled), assembled.as_ref().as_ref().err().cloned());
            let work = move || {
                assembled.as_ref().as_ref().map_or_else(
                    |_| Verdict::failed("the submission does not assemble"),
                    |assembly| case::run(suite, case, assembly, folder),
                )
            };
            Ok(((number, case, error), work))
        })
    });
    let mut report = Report::new(submissions);
    let tasks = tasks.take_while(|_| !os::is_terminating());
    workers::run_in_order(jobs, tasks, |(number, case, error), verdict| {
        report.add(number, case, error, verdict.unwrap_or_else(|| Verdict::failed("mipsc itself failed")));
        Ok(())
    })?;
    Ok(report)
}
