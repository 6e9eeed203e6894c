//! The results of a suite as JUnit's XML.

use std::fmt::Write;

use crate::tools::grade::Report;

/// Escapes text for an element or an attribute. Characters that XML forbids even when escaped become U+FFFD.
fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '<' | '>' | '&' | '"' | '\'' | '\n' | '\r' | '\t' => format!("&#{};", u32::from(character)),
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER.to_string(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

pub fn xml(report: &Report) -> String {
    let mut xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n".to_owned();
    for submission in &report.submissions {
        let name = escaped(&submission.student.name);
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
                    .filter(|_| !case.was_run)
                    .unwrap_or_else(|| [&case.failures[..], &case.warnings].concat().join("\n"));
                let _ = write!(xml, "<failure message=\"{}\">{}</failure>", escaped(headline), escaped(&detail));
            }
            xml += "</testcase>\n";
        }
        xml += "  </testsuite>\n";
    }
    for unmarked in &report.unmarked {
        let name = escaped(&unmarked.student.name);
        let _ = writeln!(
            xml,
            "  <testsuite name=\"{name}\" tests=\"1\" failures=\"0\" errors=\"1\">\n    \
             <testcase classname=\"{name}\" name=\"marking\"><error message=\"{}\"/></testcase>\n  </testsuite>",
            escaped(&unmarked.reason)
        );
    }
    xml + "</testsuites>\n"
}
