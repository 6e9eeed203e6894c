//! Numbers as text, in Java's ways and in C's.

use std::fmt::{self, LowerExp, Write};
use std::str::FromStr;

/// The decimal form of `value`, and its length.
#[inline]
pub fn decimal(value: i32) -> ([u8; 16], usize) {
    // The digits come out last first. Shifting each into the low byte of a wide integer puts them in
    // order without a store to memory.
    let (mut text, mut length, mut rest) = (0u128, 0, value.unsigned_abs());
    loop {
        text = text << 8 | u128::from(b'0' + (rest % 10) as u8);
        length += 1;
        rest /= 10;
        if rest == 0 {
            break;
        }
    }
    if value < 0 {
        text = text << 8 | u128::from(b'-');
        length += 1;
    }
    (text.to_le_bytes(), length)
}

/// Room for a double's digits, so that its text is allocated once.
const LONGEST_REAL: usize = 32;

/// Writes a number in Rust's scientific notation, leaves its sign and digits in `text`, and gives its exponent.
fn scientific(text: &mut String, number: fmt::Arguments) -> i32 {
    text.clear();
    text.write_fmt(number).expect("a string takes any text");
    let mark = text.bytes().rposition(|byte| byte == b'e').expect("the notation has an exponent");
    let exponent = text[mark + 1..].parse().expect("the exponent is a number");
    text.truncate(mark);
    if let Some(point) = text.bytes().position(|byte| byte == b'.') {
        text.remove(point);
    }
    exponent
}

fn sign_length(text: &str) -> usize {
    usize::from(text.starts_with('-'))
}

/// Turns a sign and digits into `d.ddd × 10^exponent` in plain notation, with no zeros after its last digit.
fn place_point(text: &mut String, exponent: i32) {
    let start = sign_length(text);
    (exponent..0).for_each(|_| text.insert(start, '0'));
    let point = start + exponent.max(0) as usize + 1;
    (text.len()..point).for_each(|_| text.push('0'));
    text.insert(point, '.');
    text.truncate(text.trim_end_matches('0').len());
}

fn java<T: LowerExp + Into<f64> + Copy>(value: T) -> String {
    let wide: f64 = value.into();
    if !wide.is_finite() {
        return if wide.is_nan() {
            "NaN"
        } else if wide < 0.0 {
            "-Infinity"
        } else {
            "Infinity"
        }
        .to_owned();
    }
    // Java prints as few digits as identify the value but at least two, correctly rounded.
    let mut text = String::with_capacity(LONGEST_REAL);
    scientific(&mut text, format_args!("{value:e}"));
    let count = (text.len() - sign_length(&text)).max(2);
    let exponent = scientific(&mut text, format_args!("{value:.*e}", count - 1));
    let is_plain = (-3..7).contains(&exponent);
    place_point(&mut text, if is_plain { exponent } else { 0 });
    if text.ends_with('.') {
        text.push('0');
    }
    if is_plain { text } else { format!("{text}E{exponent}") }
}

pub fn java_float(value: f32) -> String {
    java(value)
}

pub fn java_double(value: f64) -> String {
    java(value)
}

fn c_special(is_nan: bool, is_negative: bool) -> String {
    format!("{}{}", if is_negative { "-" } else { "" }, if is_nan { "nan" } else { "inf" })
}

/// A float as C's `%.8f` prints it.
pub fn c_float(value: f32) -> String {
    if value.is_finite() { format!("{value:.8}") } else { c_special(value.is_nan(), value.is_sign_negative()) }
}

/// A double as C's `%.18g` prints it.
pub fn c_double(value: f64) -> String {
    if !value.is_finite() {
        return c_special(value.is_nan(), value.is_sign_negative());
    }
    let mut text = String::with_capacity(LONGEST_REAL);
    let exponent = scientific(&mut text, format_args!("{value:.17e}"));
    let is_plain = (-4..18).contains(&exponent);
    place_point(&mut text, if is_plain { exponent } else { 0 });
    if text.ends_with('.') {
        text.pop();
    }
    if is_plain { text } else { format!("{text}e{exponent:+03}") }
}

fn java_trim(line: &[u8]) -> Option<&str> {
    Some(str::from_utf8(line).ok()?.trim_matches(|character| character <= ' '))
}

pub fn parse_java_int(line: &[u8]) -> Option<i32> {
    java_trim(line)?.parse().ok()
}

fn split_sign(text: &str) -> (f64, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (-1.0, rest),
        None => (1.0, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// Reads a number such as `0x1.8p1`, which has no sign.
fn parse_hexadecimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.strip_prefix("0x").or(text.strip_prefix("0X"))?.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let power = exponent.parse::<i32>().ok()?.clamp(-2000, 2000) - 4 * fraction.len().min(64) as i32;
    Some(digits as f64 * 2f64.powi(power / 2) * 2f64.powi(power - power / 2))
}

fn parse_decimal<T: FromStr>(text: &str) -> Option<T> {
    text.starts_with(|first: char| first.is_ascii_digit() || first == '.').then(|| text.parse().ok())?
}

/// Java's syntax for a real number, rounded once to each format.
pub fn parse_java_real(line: &[u8]) -> Option<(f32, f64)> {
    let (sign, text) = split_sign(java_trim(line)?);
    let bare = text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text);
    let (single, double): (f32, f64) = match (text, parse_hexadecimal(bare)) {
        ("NaN", _) => return Some((f32::from_bits(0x7fc0_0000), f64::from_bits(0x7ff8 << 48))),
        ("Infinity", _) => (f32::INFINITY, f64::INFINITY),
        (_, Some(value)) => (value as f32, value),
        _ => (parse_decimal(bare)?, parse_decimal(bare)?),
    };
    Some((single * sign as f32, double * sign))
}

/// C's `atol`, cut to 32 bits.
pub fn parse_c_int(line: &[u8]) -> i32 {
    let text = String::from_utf8_lossy(line.trim_ascii_start());
    let (sign, rest) = split_sign(&text);
    let digits = rest.bytes().take_while(u8::is_ascii_digit).map(|digit| i64::from(digit - b'0') * sign as i64);
    digits.fold(0i64, |value, digit| value.saturating_mul(10).saturating_add(digit)) as i32
}

/// C's `atof`: the longest start of the line that is a number.
pub fn parse_c_real(line: &[u8]) -> f64 {
    let line = line.trim_ascii_start();
    let prefixes = (1..=line.len().min(256)).rev().filter_map(|length| str::from_utf8(&line[..length]).ok());
    let hexadecimal = |text: &str| Some(split_sign(text).0 * parse_hexadecimal(split_sign(text).1)?);
    prefixes.filter_map(|text| text.parse().ok().or_else(|| hexadecimal(text))).next().unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_matches_the_standard_library() {
        for value in [0, 7, -7, 10, 99, 100, 1_000_000_000, i32::MAX, i32::MIN] {
            let (digits, length) = decimal(value);
            assert_eq!(&digits[..length], value.to_string().as_bytes());
        }
    }

    #[test]
    fn doubles_print_as_in_java_and_c() {
        for (value, java, c) in [
            (0.1, "0.1", "0.100000000000000006"),
            (-0.0, "-0.0", "-0"),
            (1e7, "1.0E7", "10000000"),
            (0.001, "0.001", "0.00100000000000000002"),
            (5e-324, "4.9E-324", "4.94065645841246544e-324"),
            (1e18, "1.0E18", "1e+18"),
        ] {
            assert_eq!((java_double(value).as_str(), c_double(value).as_str()), (java, c));
        }
    }
}
