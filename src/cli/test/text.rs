//! The results of a suite as text: in full, as a table for a class, and as a student may see them.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use mipsc_core::program::printable;

use crate::tools::grade::{Outcome, Report, Submission};

const COMMONEST_SHOWN: usize = 5;
const LONGEST_EXAMPLE: usize = 10;
const LONGEST_REMARK: usize = 100;
/// Longer names are not cut, but are allowed to spoil their own row's columns.
const WIDEST_NAME: usize = 40;

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("      {}\n", printable(&line.replace('\t', " ")))).collect()
}

/// Points without the noise that adding tenths in binary leaves.
pub fn rounded(points: f64) -> f64 {
    (points * 1e6).round() / 1e6
}

fn verdict(submission: &Submission) -> &'static str {
    if submission.failed == 0 { "PASS" } else { "FAIL" }
}

pub fn score(submission: &Submission) -> String {
    let Submission { passed, points, possible_points, cases, .. } = submission;
    let mut text = format!("{passed} of {} cases", cases.len());
    if *possible_points != cases.len() as f64 || *points != *passed as f64 {
        let _ = write!(text, ", {} of {} points", rounded(*points), rounded(*possible_points));
    }
    text
}

fn heading(submission: &Submission) -> String {
    let mut text = format!("{}  {}: {}\n", verdict(submission), printable(&submission.student.name), score(submission));
    text.extend(submission.exercises.iter().map(|it| {
        format!(
            "    exercise {}: {} of {} points\n",
            printable(&it.name),
            rounded(it.points),
            rounded(it.possible_points)
        )
    }));
    text.extend(submission.notes.iter().map(|note| format!("    note: {}\n", printable(note))));
    text.extend(submission.error.as_deref().map(indented));
    text
}

/// A failed case. A warning is shown only beside the first failure that has it.
fn failure<'a>(case: &'a Outcome, shown: &mut HashSet<&'a String>) -> String {
    let warnings = case.warnings.iter().filter(|warning| shown.insert(*warning));
    let details = case.failures.iter().chain(warnings).map(|text| indented(text));
    given(case).iter().map(|text| indented(text)).chain(details).collect()
}

/// What a failed case gave the program.
pub fn given(case: &Outcome) -> Vec<String> {
    let arguments = (!case.args.is_empty()).then(|| format!("the arguments: {:?}", case.args));
    arguments.into_iter().chain(case.input.iter().map(|input| format!("the input: {input:?}"))).collect()
}

pub fn unmatched(report: &Report) -> String {
    report.unmatched.iter().map(|path| format!("note: {} belongs to no student\n", printable(path))).collect()
}

fn ending(report: &Report) -> String {
    let passed = report.submissions.iter().filter(|submission| submission.failed == 0).count();
    let unmarked = match report.unmarked.len() {
        0 => String::new(),
        count => format!("; {count} more could not be marked"),
    };
    format!("{}{passed} of {} submissions passed{unmarked}\n", unmatched(report), report.submissions.len())
}

pub fn in_full(report: &Report) -> String {
    let mut text = String::new();
    for submission in &report.submissions {
        text += &heading(submission);
        let mut shown = HashSet::new();
        for case in submission.cases.iter().filter(|case| !case.passed && case.was_run) {
            let _ = write!(text, "    {}:\n{}", printable(&case.name), failure(case, &mut shown));
        }
    }
    text + &ending(report)
}

/// What a student is told. Of a hidden case, that is only whether it passed.
pub fn feedback(submission: &Submission) -> String {
    let (mut text, mut shown) = (heading(submission), HashSet::new());
    for (case, number) in submission.cases.iter().zip(1..).filter(|(case, _)| case.was_run) {
        let name = if case.hidden { format!("hidden case {number}") } else { printable(&case.name) };
        let _ = writeln!(text, "    {}  {name}", if case.passed { "pass" } else { "FAIL" });
        text.extend((!case.hidden).then(|| failure(case, &mut shown)));
    }
    text
}

/// One line about a submission: why it has no marks, or which of its files were marked.
pub fn remark(submission: &Submission) -> String {
    let first_error = |error: &'_ str| error.lines().find_map(|line| line.strip_prefix("error: ")).map(str::to_owned);
    let whole = submission.error.as_deref().filter(|_| submission.exercises.is_empty()).and_then(first_error);
    let each =
        submission.exercises.iter().filter_map(|it| Some(format!("{}: {}", it.name, first_error(it.error.as_ref()?)?)));
    whole.into_iter().chain(each).chain(submission.notes.iter().cloned()).collect::<Vec<String>>().join("; ")
}

/// The cases that fail most often, each with the way in which it usually does.
fn commonest_failures(report: &Report) -> String {
    let mut by_case = BTreeMap::<usize, Vec<(&Submission, &Outcome)>>::new();
    for submission in &report.submissions {
        for (number, case) in submission.cases.iter().enumerate().filter(|(_, case)| !case.passed && case.was_run) {
            by_case.entry(number).or_default().push((submission, case));
        }
    }
    let mut by_case: Vec<_> = by_case.into_iter().collect();
    by_case.sort_by_key(|(_, failed)| std::cmp::Reverse(failed.len()));
    let mut text = String::new();
    for (number, failed) in by_case.iter().take(COMMONEST_SHOWN) {
        // A fault's later lines quote the student's own source, so only its first says what kind it is.
        let kind = |case: &Outcome| match &case.failures[0] {
            fault if fault.starts_with("error: ") || fault.starts_with("warning: ") => fault.lines().take(1).collect(),
            other => other.clone(),
        };
        let mut by_kind = BTreeMap::<String, Vec<_>>::new();
        failed.iter().for_each(|failure| by_kind.entry(kind(failure.1)).or_default().push(failure));
        let Some(alike) = by_kind.into_values().max_by_key(Vec::len) else { continue };
        let (submission, case) = alike[0];
        let example: Vec<&str> =
            case.failures.iter().flat_map(|failure| failure.lines()).take(LONGEST_EXAMPLE).collect();
        let _ = write!(
            text,
            "  case {}, {}: {} failed, {} of them as {} did:\n{}",
            number + 1,
            printable(&case.name),
            failed.len(),
            alike.len(),
            printable(&submission.student.name),
            indented(&example.join("\n"))
        );
    }
    if text.is_empty() { text } else { format!("\nThe commonest failures:\n{text}") }
}

/// A row for each submission, with a mark for each case.
pub fn table(report: &Report) -> String {
    let name = |submission: &Submission| printable(&submission.student.name);
    let widths = report.submissions.iter().map(|submission| name(submission).chars().count());
    let width = widths.fold("name".len(), usize::max).min(WIDEST_NAME);
    let possible = report.submissions.first().map_or(0.0, |first| rounded(first.possible_points));
    let points = format!("of {possible}");
    let (mut text, points_width) = (format!("      {:width$}  {points}  cases\n", "name"), points.len());
    for submission in &report.submissions {
        let mark = |case: &Outcome| {
            if case.passed {
                '.'
            } else if !case.was_run {
                '-'
            } else {
                'x'
            }
        };
        let remark: String = printable(&remark(submission)).chars().take(LONGEST_REMARK).collect();
        let row = format!(
            "{}  {:width$}  {:>points_width$}  {}  {}{remark}",
            verdict(submission),
            name(submission),
            rounded(submission.points),
            submission.cases.iter().map(mark).collect::<String>(),
            if submission.student.late { "(late) " } else { "" },
        );
        let _ = writeln!(text, "{}", row.trim_end());
    }
    text + &commonest_failures(report) + "\n" + &ending(report)
}
