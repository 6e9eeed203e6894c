//! The digits of a real number, for `%e`, `%f`, `%g` and `%a`.
//!
//! The standard library rounds decimal digits from the exact value, as glibc does. The `fish-printf` crate writes
//! hexadecimal ones.

/// No double has more digits than this after its point, so any more are zeros.
const MOST_DECIMALS: usize = 1100;

fn zeros_beyond_exact(decimals: usize) -> String {
    "0".repeat(decimals.saturating_sub(MOST_DECIMALS))
}

fn fixed(value: f64, decimals: usize) -> String {
    format!("{value:.*}", decimals.min(MOST_DECIMALS)) + &zeros_beyond_exact(decimals)
}

/// The digits with one before the point, and the power of ten.
fn scientific(value: f64, decimals: usize) -> (String, i32) {
    let text = format!("{value:.*e}", decimals.min(MOST_DECIMALS));
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (digits.to_owned() + &zeros_beyond_exact(decimals), exponent.parse().unwrap_or_default())
}

/// The text of a finite number that is not negative. The alternative form keeps its point and its zeros.
pub(super) fn digits(value: f64, letter: u8, precision: Option<usize>, is_alternative: bool) -> String {
    let decimals = precision.unwrap_or(6);
    let conversion = letter.to_ascii_lowercase();
    let (mut text, exponent) = match conversion {
        b'a' => {
            let precision = precision.map(|precision| format!(".{precision}")).unwrap_or_default();
            let format = format!("%{}{precision}{}", if is_alternative { "#" } else { "" }, char::from(letter));
            return fish_printf::sprintf!(format.as_str(), value);
        }
        b'f' => (fixed(value, decimals), None),
        b'e' => {
            let (text, exponent) = scientific(value, decimals);
            (text, Some(exponent))
        }
        _ => {
            let significant = decimals.max(1) as i64;
            match scientific(value, significant as usize - 1) {
                (_, exponent) if (-4..significant).contains(&exponent.into()) => {
                    (fixed(value, (significant - 1 - i64::from(exponent)) as usize), None)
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
    let marker = if letter.is_ascii_uppercase() { 'E' } else { 'e' };
    text.extend(exponent.map(|exponent| format!("{marker}{exponent:+03}")));
    text
}
