//! The results of a suite. Their JSON form is part of mipsc's promise to its users.

use std::path::PathBuf;

use serde::Serialize;

use super::case::Verdict;
use super::suite::Case;
use crate::tools::report::VERSION;

#[derive(Serialize)]
pub struct Report {
    pub version: u32,
    pub submissions: Vec<Submission>,
}

#[derive(Serialize, Default)]
pub struct Submission {
    pub name: String,
    pub passed: usize,
    pub failed: usize,
    pub points: f64,
    pub possible_points: f64,
    /// Why it does not assemble.
    pub error: Option<String>,
    pub cases: Vec<Outcome>,
}

#[derive(Serialize)]
pub struct Outcome {
    pub name: String,
    pub passed: bool,
    pub seconds: f64,
    pub failures: Vec<String>,
    pub warnings: Vec<String>,
}

impl Report {
    pub(super) fn new(submissions: &[PathBuf]) -> Report {
        let named = |path: &PathBuf| Submission { name: path.to_string_lossy().into_owned(), ..Submission::default() };
        Report { version: VERSION, submissions: submissions.iter().map(named).collect() }
    }

    pub(super) fn add(&mut self, number: usize, case: &Case, error: Option<String>, verdict: Verdict) {
        let (submission, passed) = (&mut self.submissions[number], verdict.failures.is_empty());
        submission.error = error;
        submission.possible_points += case.points;
        submission.points += if passed { case.points } else { 0.0 };
        *(if passed { &mut submission.passed } else { &mut submission.failed }) += 1;
        submission.cases.push(Outcome {
            name: case.name.clone(),
            passed,
            seconds: verdict.micros as f64 / 1e6,
            failures: verdict.failures,
            warnings: verdict.warnings,
        });
    }

    pub fn all_passed(&self) -> bool {
        self.submissions.iter().all(|submission| submission.failed == 0)
    }
}
