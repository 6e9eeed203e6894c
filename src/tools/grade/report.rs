//! The results of a suite. Their JSON form is part of mipsc's promise to its users.

use serde::Serialize;

use super::case::Verdict;
use super::intake::{Attempt, Student};
use super::suite::{Case, Suite};
use crate::tools::report::VERSION;

/// A failed case's input is shown up to this many bytes.
const LONGEST_INPUT: usize = 400;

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
    /// It is empty unless the suite is a lab.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exercises: Vec<Exercise>,
}

#[derive(Serialize)]
pub struct Exercise {
    pub name: String,
    pub points: f64,
    pub possible_points: f64,
    pub error: Option<String>,
}

impl Submission {
    /// Takes note of how an exercise's program was put together.
    pub(super) fn begin(&mut self, suite: &Suite, attempt: &Attempt) {
        let error = attempt.assembly.as_ref().err().map(ToString::to_string);
        let Some(name) = suite.exercise.clone() else {
            self.notes = attempt.notes.clone();
            self.error = error;
            return;
        };
        self.notes.extend(attempt.notes.iter().map(|note| format!("{name}: {note}")));
        if let Some(error) = &error {
            let all = self.error.take().into_iter().chain([error.replacen("error: ", &format!("error: {name}: "), 1)]);
            self.error = Some(all.collect::<Vec<String>>().join("\n"));
        }
        self.exercises.push(Exercise { name, points: 0.0, possible_points: 0.0, error });
    }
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
    /// The start of its input and its arguments, if it was run and failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exercise: Option<String>,
    #[serde(skip)]
    pub was_run: bool,
}

fn start_of(input: &[u8]) -> String {
    let more = if input.len() > LONGEST_INPUT { "…" } else { "" };
    format!("{}{more}", String::from_utf8_lossy(&input[..input.len().min(LONGEST_INPUT)]))
}

impl Report {
    pub(super) fn new(unmatched: Vec<String>) -> Report {
        Report { version: VERSION, submissions: Vec::new(), unmatched, unmarked: Vec::new() }
    }

    /// Adds a result to the last submission.
    pub(super) fn add(&mut self, suite: &Suite, case: &Case, verdict: Verdict) {
        let Some(submission) = self.submissions.last_mut() else { return };
        let passed = verdict.failures.is_empty();
        let points = if passed { case.points } else { 0.0 };
        submission.possible_points += case.points;
        submission.points += points;
        *(if passed { &mut submission.passed } else { &mut submission.failed }) += 1;
        if let Some(exercise) = submission.exercises.iter_mut().find(|it| Some(&it.name) == suite.exercise.as_ref()) {
            exercise.possible_points += case.points;
            exercise.points += points;
        }
        let is_explained = !passed && !verdict.has_no_program;
        submission.cases.push(Outcome {
            name: suite.title(case),
            input: (is_explained && !case.input.plain.is_empty()).then(|| start_of(&case.input.plain)),
            args: if is_explained { case.arguments.clone() } else { Vec::new() },
            exercise: suite.exercise.clone(),
            was_run: !verdict.has_no_program,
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
