//! The results of a suite, as text, JSON and JUnit's XML.

use std::fmt::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::case::Verdict;
use super::suite::Case;
use crate::cli::REPORT_VERSION;

#[derive(Serialize)]
pub struct Report {
    version: u32,
    submissions: Vec<Submission>,
}

#[derive(Serialize, Default)]
struct Submission {
    name: String,
    passed: usize,
    failed: usize,
    points: f64,
    possible_points: f64,
    /// Why it does not assemble.
    error: Option<String>,
    cases: Vec<Outcome>,
}

#[derive(Serialize)]
struct Outcome {
    name: String,
    passed: bool,
    seconds: f64,
    failures: Vec<String>,
}

/// Text as XML's content or attribute. What XML cannot hold at all is replaced.
fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '<' | '>' | '&' | '"' | '\'' | '\n' | '\r' | '\t' => format!("&#{};", u32::from(character)),
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER.to_string(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("      {line}\n")).collect()
}

impl Report {
    pub fn new(submissions: &[PathBuf]) -> Report {
        let named = |path: &PathBuf| Submission { name: path.to_string_lossy().into_owned(), ..Submission::default() };
        Report { version: REPORT_VERSION, submissions: submissions.iter().map(named).collect() }
    }

    pub fn add(&mut self, number: usize, case: &Case, error: Option<String>, verdict: Verdict) {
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
        });
    }

    pub fn all_passed(&self) -> bool {
        self.submissions.iter().all(|submission| submission.failed == 0)
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for Submission { name, passed, points, possible_points, error, cases, failed } in &self.submissions {
            let score = if *possible_points == cases.len() as f64 && *points == *passed as f64 {
                String::new()
            } else {
                format!(", {points} of {possible_points} points")
            };
            let _ = writeln!(
                text,
                "{}  {name}: {passed} of {} cases{score}",
                if *failed == 0 { "PASS" } else { "FAIL" },
                cases.len()
            );
            text.extend(error.as_deref().map(indented));
            for case in cases.iter().filter(|case| !case.passed && error.is_none()) {
                let _ = write!(text, "    {}:\n{}", case.name, indented(&case.failures.join("\n")));
            }
        }
        let passed = self.submissions.iter().filter(|submission| submission.failed == 0).count();
        text + &format!("{passed} of {} submissions passed\n", self.submissions.len())
    }

    pub fn junit(&self) -> String {
        let mut xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n".to_owned();
        for submission in &self.submissions {
            let name = escaped(&submission.name);
            let _ = writeln!(
                xml,
                "  <testsuite name=\"{name}\" tests=\"{}\" failures=\"{}\" errors=\"0\">",
                submission.cases.len(),
                submission.failed
            );
            for case in &submission.cases {
                let _ = write!(
                    xml,
                    "    <testcase classname=\"{name}\" name=\"{}\" time=\"{:.6}\">",
                    escaped(&case.name),
                    case.seconds
                );
                if let Some(headline) = case.failures.first().and_then(|first| first.lines().next()) {
                    let detail = submission.error.clone().unwrap_or_else(|| case.failures.join("\n"));
                    let _ = write!(xml, "<failure message=\"{}\">{}</failure>", escaped(headline), escaped(&detail));
                }
                xml += "</testcase>\n";
            }
            xml += "  </testsuite>\n";
        }
        xml + "</testsuites>\n"
    }
}
