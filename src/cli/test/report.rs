//! The results of a suite, as text and as JUnit's XML.

use std::collections::HashSet;
use std::fmt::Write;

use mipsc_core::program::printable;

use crate::tools::grade::{Report, Submission};

/// Escapes text for an element or an attribute. Characters that XML forbids even when escaped become U+FFFD.
fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '<' | '>' | '&' | '"' | '\'' | '\n' | '\r' | '\t' => format!("&#{};", u32::from(character)),
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER.to_string(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("      {}\n", printable(&line.replace('\t', " ")))).collect()
}

pub fn text(report: &Report) -> String {
    let mut text = String::new();
    for Submission { name, passed, points, possible_points, error, cases, failed } in &report.submissions {
        let score = if *possible_points == cases.len() as f64 && *points == *passed as f64 {
            String::new()
        } else {
            format!(", {points} of {possible_points} points")
        };
        let _ = writeln!(
            text,
            "{}  {}: {passed} of {} cases{score}",
            if *failed == 0 { "PASS" } else { "FAIL" },
            printable(name),
            cases.len()
        );
        text.extend(error.as_deref().map(indented));
        let mut shown = HashSet::new();
        for case in cases.iter().filter(|case| !case.passed && error.is_none()) {
            let _ = write!(text, "    {}:\n{}", printable(&case.name), indented(&case.failures.join("\n")));
            // A warning is shown beside the first failure that has it.
            text.extend(case.warnings.iter().filter(|warning| shown.insert(*warning)).map(|warning| indented(warning)));
        }
    }
    let passed = report.submissions.iter().filter(|submission| submission.failed == 0).count();
    text + &format!("{passed} of {} submissions passed\n", report.submissions.len())
}

pub fn junit(report: &Report) -> String {
    let mut xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n".to_owned();
    for submission in &report.submissions {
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
                let detail = submission
                    .error
                    .clone()
                    .unwrap_or_else(|| [&case.failures[..], &case.warnings].concat().join("\n"));
                let _ = write!(xml, "<failure message=\"{}\">{}</failure>", escaped(headline), escaped(&detail));
            }
            xml += "</testcase>\n";
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}
