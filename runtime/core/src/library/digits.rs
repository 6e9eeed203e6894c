//! The digits of a real number, for `%e`, `%f`, `%g` and `%a`.
//!
//! The standard library rounds decimal digits from the exact value, as glibc does.

use std::fmt::Write;
use std::iter::repeat_n;

use crate::rounding::Direction;

/// No double has more digits than this after its point, so any more are zeros.
const MOST_DECIMALS: usize = 1100;

/// Room for the text of most numbers, so that it need not grow as it is written.
const USUAL_LENGTH: usize = 32;

fn with_zeros_beyond_exact(mut text: String, decimals: usize) -> String {
    text.extend(repeat_n('0', decimals.saturating_sub(MOST_DECIMALS)));
    text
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

/// How many decimals to ask the standard library for. Rounding in a direction starts from all of them.
fn exact_decimals(decimals: usize, direction: Option<Direction>) -> usize {
    direction.map_or(decimals.min(MOST_DECIMALS), |_| MOST_DECIMALS)
}

fn rounded(text: String, value: f64, decimals: usize, direction: Option<Direction>) -> String {
    direction.map(|direction| directed(&text, decimals, direction.enlarges(value))).unwrap_or(text)
}

fn fixed(value: f64, decimals: usize, direction: Option<Direction>) -> String {
    let mut text = String::with_capacity(USUAL_LENGTH);
    _ = write!(text, "{:.*}", exact_decimals(decimals, direction), value.abs());
    with_zeros_beyond_exact(rounded(text, value, decimals, direction), decimals)
}

/// The digits with one before the point, and the power of ten.
fn scientific(value: f64, decimals: usize, direction: Option<Direction>) -> (String, i32) {
    let mut text = String::with_capacity(USUAL_LENGTH);
    _ = write!(text, "{:.*e}", exact_decimals(decimals, direction), value.abs());
    let length = text.bytes().rposition(|byte| byte == b'e').unwrap_or_default();
    let mut exponent: i32 = text[length + 1..].parse().unwrap_or_default();
    text.truncate(length);
    let mut digits = rounded(text, value, decimals, direction);
    if digits.starts_with("10") {
        digits.remove(1);
        exponent += 1;
    }
    (with_zeros_beyond_exact(digits, decimals), exponent)
}

/// The same digits without a power of ten, which must be less than their number.
fn with_point_moved(mut digits: String, exponent: i32) -> String {
    if digits.len() > 1 {
        digits.remove(1);
    }
    match usize::try_from(exponent) {
        Ok(places) if places + 1 == digits.len() => {}
        Ok(places) => digits.insert(places + 1, '.'),
        Err(_) => digits.insert_str(0, &"0.000"[..1 + exponent.unsigned_abs() as usize]),
    }
    digits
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
                (text, exponent) if (-4..significant).contains(&exponent.into()) => {
                    (with_point_moved(text, exponent), None)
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
