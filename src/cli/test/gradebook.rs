//! Marks in the forms that Canvas and Moodle import. A submission that has no mark gets a blank, which both pass over.

use super::text::{self, rounded};
use crate::output::csv_row;
use crate::tools::grade::{Report, Student, Submission};

/// Without this, Excel takes the file for the system's own encoding and spoils its accents. Both sites skip it.
const BYTE_ORDER_MARK: &str = "\u{feff}";

fn students(report: &Report) -> impl Iterator<Item = (&Student, Option<&Submission>)> {
    let marked = report.submissions.iter().map(|submission| (&submission.student, Some(submission)));
    marked.chain(report.unmarked.iter().map(|unmarked| (&unmarked.student, None)))
}

fn mark(submission: Option<&Submission>) -> String {
    submission.map(|submission| rounded(submission.points).to_string()).unwrap_or_default()
}

fn file<const COLUMNS: usize>(headings: &[[&str; COLUMNS]], rows: impl Iterator<Item = [String; COLUMNS]>) -> Vec<u8> {
    let rows = headings.iter().map(|row| row.map(String::from)).chain(rows);
    BYTE_ORDER_MARK.bytes().chain(rows.flat_map(csv_row)).collect()
}

/// `assignment` is the heading of its column in Canvas.
pub fn canvas(report: &Report, assignment: &str, possible_points: f64) -> Vec<u8> {
    let possible = rounded(possible_points).to_string();
    let row = |(student, submission): (&Student, _)| {
        [student.name.clone(), student.id.clone().unwrap_or_default(), String::new(), mark(submission)]
    };
    file(&[["Student", "ID", "Section", assignment], ["Points Possible", "", "", &possible]], students(report).map(row))
}

/// An assignment's grading worksheet. With no date in it, Moodle keeps a mark that it has already, unless told not to.
pub fn moodle(report: &Report) -> Vec<u8> {
    let row = |(student, submission): (&Student, Option<&Submission>)| {
        let identifier = student.id.as_ref().map(|id| format!("Participant {id}")).unwrap_or_default();
        let comments = submission.map(|it| [text::score(it), text::remark(it)].join("; ")).unwrap_or_default();
        // Moodle shows the comments as HTML.
        let comments = comments.trim_end_matches("; ").replace('&', "&amp;").replace('<', "&lt;");
        [identifier, student.name.clone(), mark(submission), String::new(), comments]
    };
    file(
        &[["Identifier", "Full name", "Grade", "Last modified (grade)", "Feedback comments"]],
        students(report).map(row),
    )
}

/// The students whose rows the site cannot be sure to match.
pub fn without_ids(report: &Report) -> Vec<&str> {
    students(report).filter(|(student, _)| student.id.is_none()).map(|(student, _)| student.name.as_str()).collect()
}
