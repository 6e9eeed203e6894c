//! The results of a suite. Their JSON form is part of mipsc's promise to its users.

use serde::Serialize;

use super::case::Verdict;
use super::intake::Student;
use super::suite::Case;
use crate::tools::report::VERSION;

#[derive(Serialize)]
pub struct Report {
    pub version: u32,
    pub submissions: Vec<Submission>,
    /// The files of a download that belong to no student.
    pub unmatched: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmarked: Vec<Unmarked>,
}

/// A submission that has no mark, because this computer or mipsc failed.
#[derive(Serialize)]
pub struct Unmarked {
    #[serde(flatten)]
    pub student: Student,
    pub reason: String,
}

#[derive(Serialize, Default)]
pub struct Submission {
    #[serde(flatten)]
    pub student: Student,
    pub passed: usize,
    pub failed: usize,
    pub points: f64,
    pub possible_points: f64,
    /// Why it does not assemble.
    pub error: Option<String>,
    /// The choices that were made among its files.
    pub notes: Vec<String>,
    pub cases: Vec<Outcome>,
}

#[derive(Serialize)]
pub struct Outcome {
    pub name: String,
    pub passed: bool,
    pub hidden: bool,
    pub points: f64,
    pub possible_points: f64,
    pub seconds: f64,
    pub failures: Vec<String>,
    pub warnings: Vec<String>,
}

impl Report {
    pub(super) fn new(unmatched: Vec<String>) -> Report {
        Report { version: VERSION, submissions: Vec::new(), unmatched, unmarked: Vec::new() }
    }

    /// Adds a result to the last submission.
    pub(super) fn add(&mut self, case: &Case, verdict: Verdict) {
        let Some(submission) = self.submissions.last_mut() else { return };
        let passed = verdict.failures.is_empty();
        let points = if passed { case.points } else { 0.0 };
        submission.possible_points += case.points;
        submission.points += points;
        *(if passed { &mut submission.passed } else { &mut submission.failed }) += 1;
        submission.cases.push(Outcome {
            name: case.name.clone(),
            passed,
            hidden: case.is_hidden,
            points,
            possible_points: case.points,
            seconds: verdict.micros as f64 / 1e6,
            failures: verdict.failures,
            warnings: verdict.warnings,
        });
    }

    /// Takes away the marks of the submission at `position`, and lists it first among those that have none.
    pub(super) fn withdraw(&mut self, position: usize, trouble: &str) {
        let student = self.submissions.remove(position).student;
        self.unmarked.insert(0, Unmarked { student, reason: trouble.trim_start_matches("error: ").to_owned() });
    }

    pub fn all_passed(&self) -> bool {
        self.submissions.iter().all(|submission| submission.failed == 0)
    }
}
