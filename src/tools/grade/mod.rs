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

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use mipsc_assemble::Dialect;
use mipsc_native::os;

use super::workers;
use crate::error::{Error, shown};
use crate::files::Scratch;
use crate::load;
use case::Verdict;
pub use intake::{Intake, Layout, take_in};
pub use report::{Outcome, Report, Submission, Unmarked};
pub use suite::read_text;
use suite::{Suite, Text};

/// Reads a TOML file or a folder. `dialect` is for a suite that names none.
pub fn read_suite(path: &Path, dialect: Dialect) -> Result<Suite, Error> {
    let mut suite =
        if path.is_dir() { folder_suite::read_suite(path, dialect) } else { toml_suite::read_suite(path, dialect) }?;
    if suite.cases.is_empty() {
        return Err(Error::Usage(format!("{} has no cases", shown(path))));
    }
    suite.private.extend(path.canonicalize());
    let own_name = path.with_extension("s").to_string_lossy().into_owned();
    suite.likely_names = [&suite.submit[..], &[own_name, "main.s".to_owned()]].concat();
    if let Some(reference) = suite.reference.clone() {
        learn_from(&reference, &mut suite)?;
    }
    Ok(suite)
}

/// Gives the reference's output to each case that has none, and its status too unless the case gives one.
fn learn_from(reference: &Path, suite: &mut Suite) -> Result<(), Error> {
    let assembly = load::assemble_files(&suite.sources_around(reference), &suite.options_beside(reference))?;
    let scratch = Scratch::new()?;
    let folder = scratch.real_path()?;
    for number in 0..suite.cases.len() {
        if suite.cases[number].output.is_some() {
            continue;
        }
        let mut verdict = case::run(suite, &suite.cases[number], &assembly, &folder)?;
        if let (None, Some(status @ 1..)) = (suite.cases[number].status, verdict.exit) {
            suite.cases[number].status = Some(status);
            verdict = case::run(suite, &suite.cases[number], &assembly, &folder)?;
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
    let folder = &scratch.real_path()?;
    let tasks = intake.hand_ins.into_iter().flat_map(|hand_in| {
        let mut submission = Submission { student: hand_in.student.clone(), ..Submission::default() };
        let assembled = hand_in.assemble(suite, &intake.programs, &mut submission.notes);
        let assembled = assembled.map(Arc::new).map_err(|error| {
            submission.error = Some(error.to_string());
            error.is_the_computers().then(|| error.to_string())
        });
        let mut submission = Some(submission);
        suite.cases.iter().map(move |case| {
            let assembled = assembled.clone();
            let work = move || match assembled {
                Ok(assembly) => case::run(suite, case, &assembly, folder)
                    .map(|verdict| Verdict { output: Vec::new(), ..verdict })
                    .map_err(|error| error.to_string()),
                Err(Some(trouble)) => Err(trouble),
                Err(None) => Ok(Verdict::failed("the submission does not assemble")),
            };
            // A submission joins the report with its first case.
            Ok(((submission.take(), case), work))
        })
    });
    let mut report = Report::new(intake.unmatched);
    let mut troubles = BTreeMap::new();
    workers::run_in_order(jobs, tasks.take_while(|_| !os::is_terminating()), |(submission, case), verdict| {
        report.submissions.extend(submission);
        match verdict.unwrap_or_else(|| Err("mipsc itself failed".to_owned())) {
            Ok(verdict) => report.add(case, verdict),
            Err(trouble) => _ = troubles.insert(report.submissions.len() - 1, trouble),
        }
        Ok(())
    })?;
    troubles.into_iter().rev().for_each(|(position, trouble)| report.withdraw(position, &trouble));
    Ok(report)
}
