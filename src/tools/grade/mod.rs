//! Grading: every case of a suite against every submission.

mod case;
mod folder_suite;
mod intake;
mod matching;
mod picture;
mod report;
mod suite;
mod toml_keys;
mod toml_suite;
mod values;

use std::path::Path;
use std::sync::Arc;

use mipsc_assemble::Dialect;
use mipsc_native::os;

use super::workers;
use crate::error::{Error, shown};
use crate::files::Scratch;
use case::Verdict;
pub use intake::{Intake, Layout, take_in};
pub use report::{Outcome, Report, Submission};
pub use suite::read_text;
use suite::{Suite, Text};

/// Reads a TOML file or a folder. `dialect` is for a suite that names none.
pub fn read_suite(path: &Path, dialect: Dialect) -> Result<Suite, Error> {
    let mut suite =
        if path.is_dir() { folder_suite::read_suite(path, dialect) } else { toml_suite::read_suite(path, dialect) }?;
    if suite.cases.is_empty() {
        return Err(Error::Usage(format!("{} has no cases", shown(path))));
    }
    let own_name = path.with_extension("s").to_string_lossy().into_owned();
    suite.likely_names = [&suite.submit[..], &[own_name, "main.s".to_owned()]].concat();
    if let Some(reference) = suite.reference.clone() {
        learn_from(&reference, &mut suite)?;
    }
    Ok(suite)
}

/// Gives the reference's output to each case that has none, and its status too unless the case gives one.
fn learn_from(reference: &Path, suite: &mut Suite) -> Result<(), Error> {
    let (assembly, scratch) = (intake::assemble_file(suite, reference)?, Scratch::new()?);
    for number in 0..suite.cases.len() {
        if suite.cases[number].output.is_some() {
            continue;
        }
        let mut verdict = case::run(suite, &suite.cases[number], &assembly, scratch.path());
        if let (None, Some(status @ 1..)) = (suite.cases[number].status, verdict.exit) {
            suite.cases[number].status = Some(status);
            verdict = case::run(suite, &suite.cases[number], &assembly, scratch.path());
        }
        let case = &mut suite.cases[number];
        if !verdict.failures.is_empty() {
            let why = verdict.failures.join("\n");
            return Err(Error::Usage(format!(
                "the reference, {}, fails the case {:?}:\n{why}",
                shown(reference),
                case.name
            )));
        }
        case.output = Some(Text { plain: verdict.output, as_saved: None });
    }
    Ok(())
}

/// Runs the cases, `jobs` at a time. Each submission is assembled when its turn comes.
pub fn grade(suite: &Suite, intake: Intake, jobs: usize) -> Result<Report, Error> {
    // After Ctrl-C the running cases end and no more begin. The process ends when this folder has been removed.
    let scratch = Scratch::new()?;
    let folder = scratch.path();
    let tasks = intake.hand_ins.into_iter().flat_map(|hand_in| {
        let mut submission = Submission { student: hand_in.student.clone(), ..Submission::default() };
        let assembled = hand_in.assemble(suite, &mut submission.notes).map_err(|error| submission.error = Some(error));
        let (assembly, mut submission) = (assembled.ok().map(Arc::new), Some(submission));
        suite.cases.iter().map(move |case| {
            let assembly = assembly.clone();
            let work = move || match assembly {
                Some(assembly) => Verdict { output: Vec::new(), ..case::run(suite, case, &assembly, folder) },
                None => Verdict::failed("the submission does not assemble"),
            };
            // A submission joins the report with its first case.
            Ok(((submission.take(), case), work))
        })
    });
    let mut report = Report::new(intake.unmatched);
    workers::run_in_order(jobs, tasks.take_while(|_| !os::is_terminating()), |(submission, case), verdict| {
        report.submissions.extend(submission);
        report.add(case, verdict.unwrap_or_else(|| Verdict::failed("mipsc itself failed")));
        Ok(())
    })?;
    Ok(report)
}
