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
use std::rc::Rc;
use std::sync::Arc;

use mipsc_assemble::Dialect;
use mipsc_native::os;

use super::workers;
use crate::error::{Error, shown};
use crate::files::Scratch;
use crate::load;
use case::Verdict;
use intake::Attempt;
pub use intake::{Intake, Layout, Student, take_in};
pub use report::{Outcome, Report, Submission, Unmarked};
pub use suite::read_text;
use suite::{Status, Suite, Text};

/// Reads a TOML file or a folder, and gives its exercises. `dialect` is for a suite that names none.
pub fn read_suite(path: &Path, dialect: Dialect) -> Result<Vec<Suite>, Error> {
    let mut suites = if path.is_dir() {
        vec![folder_suite::read_suite(path, dialect)?]
    } else {
        toml_suite::read_suite(path, dialect)?
    };
    let private: Vec<_> = suites.iter().flat_map(|suite| suite.private.clone()).chain(path.canonicalize()).collect();
    let submitted: Vec<String> = suites.iter().flat_map(|suite| suite.submit.clone()).collect();
    let own_name = path.with_extension("s").to_string_lossy().into_owned();
    for suite in &mut suites {
        if suite.cases.is_empty() {
            return Err(Error::Usage(format!("{} has no cases", shown(path))));
        }
        suite.private = private.clone();
        suite.others_files = submitted.iter().filter(|name| !suite.submit.contains(name)).cloned().collect();
        suite.likely_names = [&suite.submit[..], &[own_name.clone(), "main.s".to_owned()]].concat();
        if let Some(reference) = suite.reference.clone() {
            learn_from(&reference, suite)?;
        }
    }
    Ok(suites)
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
            suite.cases[number].status = Some(Status::Exactly(status));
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
pub fn grade(suites: &[Suite], intake: Intake, jobs: usize) -> Result<Report, Error> {
    // After Ctrl-C the running cases end and no more begin. The process ends when this folder has been removed.
    let scratch = Scratch::new()?;
    let folder = &scratch.real_path()?;
    let tasks = intake.hand_ins.into_iter().flat_map(|hand_in| {
        let mut submission = Submission { student: hand_in.student.clone(), ..Submission::default() };
        let attempts = hand_in.assemble(suites, &intake.programs);
        let begin = |(suite, attempt): (_, Attempt)| {
            submission.begin(suite, &attempt);
            let trouble = |error: Rc<Error>| error.is_the_computers().then(|| error.to_string());
            (suite, attempt.assembly.map(Arc::new).map_err(trouble))
        };
        let programs: Vec<_> = suites.iter().zip(attempts).map(begin).collect();
        let mut submission = Some(submission);
        let cases = programs
            .into_iter()
            .flat_map(|(suite, assembled)| suite.cases.iter().map(move |case| (suite, case, assembled.clone())));
        cases.map(move |(suite, case, assembled)| {
            let work = move || match assembled {
                Ok(assembly) => case::run(suite, case, &assembly, folder)
                    .map(|verdict| Verdict { output: Vec::new(), ..verdict })
                    .map_err(|error| error.to_string()),
                Err(Some(trouble)) => Err(trouble),
                Err(None) => {
                    Ok(Verdict { has_no_program: true, ..Verdict::failed("the submission does not assemble") })
                }
            };
            // A submission joins the report with its first case.
            Ok(((submission.take(), suite, case), work))
        })
    });
    let mut report = Report::new(intake.unmatched);
    let mut troubles = BTreeMap::new();
    workers::run_in_order(jobs, tasks.take_while(|_| !os::is_terminating()), |(submission, suite, case), verdict| {
        report.submissions.extend(submission);
        match verdict.unwrap_or_else(|| Err("mipsc itself failed".to_owned())) {
            Ok(verdict) => report.add(suite, case, verdict),
            Err(trouble) => _ = troubles.insert(report.submissions.len() - 1, trouble),
        }
        Ok(())
    })?;
    troubles.into_iter().rev().for_each(|(position, trouble)| report.withdraw(position, &trouble));
    Ok(report)
}
