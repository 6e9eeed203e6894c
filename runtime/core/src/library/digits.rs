//! The digits of a real number, for `%e`, `%f`, `%g` and `%a`.
//!
//! The standard library rounds decimal digits from the exact value, as glibc does.

use crate::rounding::Direction;

/// No double has more digits than this after its point, so any more are zeros.
const MOST_DECIMALS: usize = 1100;

fn zeros_beyond_exact(decimals: usize) -> String {
    "0".repeat(decimals.saturating_sub(MOST_DECIMALS))
}

/// Cuts exact digits short after so many decimals, and adds one to the last if that `enlarges` them and anything was lost.
fn directed(exact: &str, decimals: usize, enlarges: bool) -> String {
    let (kept, rest) = exact.split_at(exact.len() - MOST_DECIMALS.saturating_sub(decimals));
    let kept = kept.trim_end_matches('.');
    if !enlarges || rest.bytes().all(|digit| digit == b'0') {
        return kept.to_owned();
    }
    let (before, nines) = kept.split_at(kept.trim_end_matches(['9', '.']).len());
    let (before, raised) =
        before.as_bytes().split_last().map_or(("", '1'), |(last, rest)| (&before[..rest.len()], char::from(last + 1)));
    format!("{before}{raised}{}", nines.replace('9', "0"))
}

fn fixed(value: f64, decimals: usize, direction: Option<Direction>) -> String {
    let text = match direction {
        None => format!("{:.*}", decimals.min(MOST_DECIMALS), value.abs()),
        Some(direction) => directed(&format!("{:.MOST_DECIMALS$}", value.abs()), decimals, direction.enlarges(value)),
    };
    text + &zeros_beyond_exact(decimals)
}

/// The digits with one before the point, and the power of ten.
fn scientific(value: f64, decimals: usize, direction: Option<Direction>) -> (String, i32) {
    let text = format!("{:.*e}", direction.map_or(decimals.min(MOST_DECIMALS), |_| MOST_DECIMALS), value.abs());
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    let digits =
        direction.map_or_else(|| digits.to_owned(), |direction| directed(digits, decimals, direction.enlarges(value)));
    let exponent: i32 = exponent.parse().unwrap_or_default();
    match digits.strip_prefix("10") {
        Some(zeros) => (format!("1{zeros}"), exponent + 1),
        None => (digits + &zeros_beyond_exact(decimals), exponent),
    }
}

/// The bits as they are, with a subnormal number starting at 0, and the power of two.
fn hexadecimal(value: f64, precision: Option<usize>, direction: Option<Direction>) -> (String, Option<i32>) {
    const DIGITS: usize = 13;
    let biased = (value.abs().to_bits() >> 52) as i32;
    let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
    let significand = value.to_bits() & (1 << 52) - 1 | u64::from(biased > 0) << 52;
    let wanted = precision.unwrap_or(DIGITS.saturating_sub(significand.trailing_zeros() as usize / 4));
    let kept = wanted.min(DIGITS);
    let scaled = (significand as f64 / (1u64 << 4 * (DIGITS - kept)) as f64).copysign(value);
    let rounded = direction.map_or(scaled.round_ties_even(), |direction| direction.whole(scaled)).abs() as u64;
    let digits = format!("{rounded:0width$x}{}", "0".repeat(wanted - kept), width = kept + 1);
    (format!("0x{}{}{}", &digits[..1], if wanted > 0 { "." } else { "" }, &digits[1..]), Some(exponent))
}

/// The text of a finite number, without its sign. The alternative form keeps its point and its zeros.
pub(super) fn digits(
    value: f64,
    letter: u8,
    precision: Option<usize>,
    is_alternative: bool,
    direction: Option<Direction>,
) -> String {
    let decimals = precision.unwrap_or(6);
    let conversion = letter.to_ascii_lowercase();
    let (mut text, exponent) = match conversion {
        b'a' => hexadecimal(value, precision, direction),
        b'f' => (fixed(value, decimals, direction), None),
        b'e' => {
            let (text, exponent) = scientific(value, decimals, direction);
            (text, Some(exponent))
        }
        _ => {
            let significant = decimals.max(1) as i64;
            match scientific(value, significant as usize - 1, direction) {
                (_, exponent) if (-4..significant).contains(&exponent.into()) => {
                    (fixed(value, (significant - 1 - i64::from(exponent)) as usize, direction), None)
                }
                (text, exponent) => (text, Some(exponent)),
            }
        }
    };
    match (is_alternative, text.contains('.')) {
        (true, false) => text.push('.'),
        (false, true) if conversion == b'g' => text.truncate(text.trim_end_matches('0').trim_end_matches('.').len()),
        _ => {}
    }
    text.extend(exponent.map(|power| if conversion == b'a' { format!("p{power:+}") } else { format!("e{power:+03}") }));
    if letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
}
