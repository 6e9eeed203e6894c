//! Whether a program's output is the one expected, and how to show the difference.

use std::sync::LazyLock;
use std::time::Duration;

use regex_lite::Regex;
use similar::TextDiff;

const LONGEST_DIFFERENCE: usize = 40;
const LONGEST_LINE: usize = 200;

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

fn numbers_agree(expected: &str, found: &str, tolerance: f64) -> bool {
    let value = |number: regex_lite::Match| number.as_str().parse().unwrap_or(f64::NAN);
    NUMBER.split(expected).eq(NUMBER.split(found))
        && NUMBER
            .find_iter(expected)
            .zip(NUMBER.find_iter(found))
            .all(|(ours, theirs)| is_near(value(ours), value(theirs), tolerance))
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
