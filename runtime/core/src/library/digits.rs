//! The digits of a real number, for `%e`, `%f`, `%g` and `%a`.
//!
//! The standard library rounds decimal digits from the exact value, as glibc does.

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

/// The bits as they are, with a subnormal number starting at 0, and the power of two.
fn hexadecimal(value: f64, precision: Option<usize>) -> (String, Option<i32>) {
    const DIGITS: usize = 13;
    let biased = (value.to_bits() >> 52) as i32;
    let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
    let significand = value.to_bits() & (1 << 52) - 1 | u64::from(biased > 0) << 52;
    let wanted = precision.unwrap_or(DIGITS.saturating_sub(significand.trailing_zeros() as usize / 4));
    let kept = wanted.min(DIGITS);
    let rounded = (significand as f64 / (1u64 << 4 * (DIGITS - kept)) as f64).round_ties_even() as u64;
    let digits = format!("{rounded:0width$x}{}", "0".repeat(wanted - kept), width = kept + 1);
    (format!("0x{}{}{}", &digits[..1], if wanted > 0 { "." } else { "" }, &digits[1..]), Some(exponent))
}

/// The text of a finite number that is not negative. The alternative form keeps its point and its zeros.
pub(super) fn digits(value: f64, letter: u8, precision: Option<usize>, is_alternative: bool) -> String {
    let decimals = precision.unwrap_or(6);
    let conversion = letter.to_ascii_lowercase();
    let (mut text, exponent) = match conversion {
        b'a' => hexadecimal(value, precision),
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
    text.extend(exponent.map(|power| if conversion == b'a' { format!("p{power:+}") } else { format!("e{power:+03}") }));
    if letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
}
