//! Whether a program's output is the one expected, and how to show the difference.

use std::sync::LazyLock;
use std::time::Duration;

use bigdecimal::BigDecimal;
use regex_lite::Regex;
use similar::TextDiff;

const LONGEST_DIFFERENCE: usize = 40;
const LONGEST_LINE: usize = 200;
const LONGEST_NUMBER: usize = 20_000;
/// SPIM prints this many.
const MOST_DIGITS_OF_A_DOUBLE: u64 = 18;

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"-?(?:\d+(?:\.\d+)?|\B\.\d+)(?:[eE][-+]?\d+)?").expect("the pattern is valid"));

#[derive(Clone, Default)]
pub enum Matching {
    #[default]
    Exact,
    /// White space at the end of each line, and at the end of the output, is ignored.
    Trimmed,
    /// As `Trimmed`, and each number may differ by the case's tolerance.
    Numbers,
    Pattern(Regex),
}

/// A pattern that the whole of an output must match, apart from white space at its end.
pub fn whole_pattern(pattern: &str) -> Result<Regex, regex_lite::Error> {
    // On its own first, so that a stray bracket cannot pair with those added here.
    Regex::new(pattern).and_then(|_| Regex::new(&format!(r"\A(?:{pattern})\s*\z")))
}

/// Whether two numbers differ by no more than the tolerance, allowing for their rounding to binary.
pub fn is_near(expected: f64, found: f64, tolerance: f64) -> bool {
    let slack = if tolerance > 0.0 { 4.0 * f64::EPSILON * expected.abs().max(tolerance) } else { 0.0 };
    expected == found
        || (expected.is_nan() && found.is_nan())
        || (expected.is_finite() && (expected - found).abs() <= tolerance + slack)
}

fn trimmed(bytes: &[u8]) -> Vec<u8> {
    let lines = bytes.trim_ascii_end().split(|&byte| byte == b'\n');
    lines.flat_map(|line| [line.trim_ascii_end(), b"\n"]).flatten().copied().collect()
}

/// Output as text, with control characters and stray bytes escaped.
fn shown(bytes: &[u8]) -> String {
    let escape = |character: char| {
        if character.is_control() && character != '\n' {
            character.escape_debug().to_string()
        } else {
            character.to_string()
        }
    };
    let pieces = bytes.utf8_chunks().map(|chunk| {
        chunk.valid().chars().map(escape).collect::<String>() + &chunk.invalid().escape_ascii().to_string()
    });
    pieces.collect()
}

/// The exact value of a number that has no exponent, unless it is too long to be worth converting.
fn exact(number: &str) -> Option<BigDecimal> {
    (!number.contains(['e', 'E']) && number.len() <= LONGEST_NUMBER).then(|| number.parse().ok())?
}

/// Most numbers are compared as doubles, because simulators print one double with different numbers of digits. Whole
/// numbers, and those with more digits than any simulator prints, would lose their last digits that way.
fn is_near_as_written(expected: &str, found: &str, tolerance: f64) -> bool {
    if expected == found {
        return true;
    }
    let is_long = |number: &BigDecimal| number.normalized().digits() > MOST_DIGITS_OF_A_DOUBLE;
    match (exact(expected), exact(found), exact(&tolerance.to_string())) {
        (Some(expected), Some(found), Some(tolerance))
            if expected.is_integer() && found.is_integer() || is_long(&expected) || is_long(&found) =>
        {
            (expected - found).abs() <= tolerance
        }
        _ => {
            let value = |number: &str| number.parse().ok().filter(|value: &f64| value.is_finite());
            value(expected).zip(value(found)).is_some_and(|(expected, found)| is_near(expected, found, tolerance))
        }
    }
}

fn numbers_agree(expected: &str, found: &str, tolerance: f64) -> bool {
    let mut pairs = NUMBER.find_iter(expected).zip(NUMBER.find_iter(found));
    NUMBER.split(expected).eq(NUMBER.split(found))
        && pairs.all(|(expected, found)| is_near_as_written(expected.as_str(), found.as_str(), tolerance))
}

fn abridged(text: &str) -> String {
    let mut lines: Vec<String> =
        text.lines().take(LONGEST_DIFFERENCE + 1).map(|line| line.chars().take(LONGEST_LINE).collect()).collect();
    lines.iter_mut().skip(LONGEST_DIFFERENCE).for_each(|line| *line = "…".to_owned());
    lines.join("\n")
}

/// What is wrong with the output, if anything is.
pub fn difference(expected: &[u8], found: &[u8], matching: &Matching, tolerance: f64) -> Option<String> {
    let [expected, found] = [expected, found].map(|bytes| match matching {
        Matching::Exact | Matching::Pattern(_) => bytes.to_vec(),
        Matching::Trimmed | Matching::Numbers => trimmed(bytes),
    });
    if let Matching::Pattern(pattern) = matching {
        let (wanted, printed) = (abridged(&shown(&expected)), abridged(&shown(&found)));
        return (!pattern.is_match(&String::from_utf8_lossy(&found)))
            .then(|| format!("the output does not match the pattern\n{wanted}\nIt was:\n{printed}"));
    }
    if expected == found {
        return None;
    }
    let (expected, mut found) = (shown(&expected), shown(&found));
    if matches!(matching, Matching::Numbers) {
        // A line that is near enough is no part of the difference.
        let mut wanted = expected.lines();
        let settle = |line| wanted.next().filter(|wanted| numbers_agree(wanted, line, tolerance)).unwrap_or(line);
        found = found.lines().map(settle).flat_map(|line| [line, "\n"]).collect();
        if found == expected {
            return None;
        }
    }
    let lines = TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(&expected, &found);
    let how = match matching {
        _ if expected.split_whitespace().eq(found.split_whitespace()) => " in white space".to_owned(),
        Matching::Numbers if tolerance > 0.0 => format!(", allowing {tolerance} in each number"),
        _ => String::new(),
    };
    let lines = abridged(&lines.unified_diff().context_radius(2).to_string());
    Some(format!("the output differs{how} (- expected, + printed):\n{lines}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_digit_of_a_long_number_is_lost() {
        let huge = "9".repeat(400);
        for (expected, found, tolerance, agree) in [
            ("2432902008176640000", "2432902008176640123", 0.0, false),
            ("2432902008176640000", "2432902008176640123.0", 0.5, false),
            ("2432902008176640000", "2432902008176639999", 1.0, true),
            ("2432902008176640000", "2.43290200817664E18", 0.0, true),
            ("3.14159265358979323846264", "3.14159265358979323846999", 0.0, false),
            ("0.1", "0.100000000000000006", 0.0, true),
            ("-.5", "-0.50", 0.0, true),
            ("007", "7", 0.0, true),
            (&huge, &huge[1..], 0.0, false),
            ("1e999", "2e999", 0.0, false),
        ] {
            assert_eq!(numbers_agree(expected, found, tolerance), agree, "{expected} and {found}");
        }
    }
}
