//! The results of a suite for a gradebook, for Gradescope and for each student.

use std::collections::HashSet;
use std::path::Path;

use serde_json::json;

use super::text::{self, rounded};
use crate::error::Error;
use crate::files;
use crate::output::csv_row;
use crate::tools::grade::{Outcome, Report, Submission, Unmarked};

/// Gradescope states no limit on a test's output, but is said to cut long ones.
const LONGEST_OUTPUT: usize = 10_000;
const LONGEST_FILE_NAME: usize = 200;
const FIRST_COLUMNS: [&str; 2] = ["name", "points"];
const LAST_COLUMNS: [&str; 4] = ["possible_points", "id", "late", "note"];

pub fn csv(report: &Report, case_names: Vec<String>) -> Vec<u8> {
    let is_taken = |name: &str| FIRST_COLUMNS.contains(&name) || LAST_COLUMNS.contains(&name);
    let heading = |name: &String| if is_taken(name) { format!("case {name}") } else { name.clone() };
    let cases = case_names.iter().map(heading);
    let mut rows =
        csv_row(FIRST_COLUMNS.map(String::from).into_iter().chain(cases).chain(LAST_COLUMNS.map(String::from)));
    for submission @ Submission { student, .. } in &report.submissions {
        let first = [student.name.clone(), rounded(submission.points).to_string()];
        let cases = submission.cases.iter().map(|case| case.points.to_string());
        let last = [
            rounded(submission.possible_points).to_string(),
            student.id.clone().unwrap_or_default(),
            student.late.to_string(),
            text::remark(submission),
        ];
        rows.extend(csv_row(first.into_iter().chain(cases).chain(last)));
    }
    // A gradebook passes over a blank, where it would record a 0.
    for Unmarked { student, reason } in &report.unmarked {
        let blanks = vec![String::new(); case_names.len() + 2];
        let last = [student.id.clone().unwrap_or_default(), student.late.to_string(), format!("not marked: {reason}")];
        rows.extend(csv_row([student.name.clone()].into_iter().chain(blanks).chain(last)));
    }
    rows
}

/// The contents of Gradescope's `results.json`.
pub fn gradescope(submission: &Submission) -> serde_json::Value {
    let joined = |lines: Vec<&str>| lines.join("\n").chars().take(LONGEST_OUTPUT).collect::<String>();
    let test = |(case, number): (&Outcome, usize)| {
        json!({
            "name": case.name,
            "number": number.to_string(),
            "score": case.points,
            "max_score": case.possible_points,
            "status": if case.passed { "passed" } else { "failed" },
            "output": joined(text::given(case).iter().chain(&case.failures).chain(&case.warnings).map(String::as_str).collect()),
            "visibility": if case.hidden { "hidden" } else { "visible" },
        })
    };
    json!({
        "score": rounded(submission.points),
        "output": joined(submission.notes.iter().chain(&submission.error).map(String::as_str).collect()),
        // The default here would take a `<` in the student's source for markup.
        "output_format": "text",
        "execution_time": submission.cases.iter().map(|case| case.seconds).sum::<f64>(),
        "tests": submission.cases.iter().zip(1..).map(test).collect::<Vec<_>>(),
    })
}

/// A name that is safe on every system, and that no earlier student has in any letter case.
fn file_name(submission: &Submission, taken: &mut HashSet<String>) -> String {
    let student = &submission.student;
    let whole = [Some(&student.name), student.id.as_ref().filter(|id| **id != student.name)];
    let whole = whole.into_iter().flatten().map(String::as_str).collect::<Vec<&str>>().join("_");
    // Dots go too, so that the feedback for `lab.s` cannot replace a source named `lab.s.txt`.
    let safe = whole.replace(|character: char| !(character.is_alphanumeric() || character == '-'), "_");
    let safe = safe.trim_matches(['_', '-']);
    let stem = Some(&safe[safe.ceil_char_boundary(safe.len().saturating_sub(LONGEST_FILE_NAME))..])
        .filter(|stem| !stem.is_empty());
    let stem = stem.unwrap_or("submission");
    let numbered = |number: u32| if number == 1 { format!("{stem}.txt") } else { format!("{stem}-{number}.txt") };
    (1..).map(numbered).find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
}

pub fn write_feedback(report: &Report, folder: &Path) -> Result<(), Error> {
    std::fs::create_dir_all(folder).map_err(|error| Error::Unwritable(folder.to_owned(), error))?;
    let mut taken = HashSet::new();
    for submission in &report.submissions {
        let path = folder.join(file_name(submission, &mut taken));
        files::replace(&path, text::feedback(submission).as_bytes())?;
    }
    Ok(())
}
