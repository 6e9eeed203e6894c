//! Numbers, characters and strings.

use crate::dialect::{Escapes, Syntax};
use crate::encoding::raw_byte;
use crate::statement::Expression;

pub fn number(text: &str, syntax: &Syntax) -> Option<Expression<'static>> {
    let integer = |digits, radix| u64::from_str_radix(digits, radix).ok().map(|value| Expression::Number(value as i64));
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => integer(&text[2..], 16),
        [b'0', b'b' | b'B', ..] => integer(&text[2..], 2),
        [b'0', b'o' | b'O', ..] => integer(&text[2..], 8),
        // `08` and `09` are decimal to all three simulators.
        [b'0', rest @ ..] if syntax.zero_starts_octal && rest.iter().all(|digit| matches!(digit, b'0'..=b'7')) => {
            integer(text, 8)
        }
        _ if syntax.decimals_may_be_unsigned && text.parse::<u64>().is_ok() => integer(text, 10),
        _ => text.parse().map(Expression::Number).or_else(|_| text.parse().map(Expression::Real)).ok(),
    }
}

/// A decimal number, with or without Java's suffix.
pub fn real(text: &str) -> Option<f64> {
    text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text).parse().ok()
}

fn simple_escape(letter: u8) -> Option<u8> {
    Some(match letter {
        b'n' => b'\n',
        b't' => b'\t',
        b'r' => b'\r',
        b'b' => 8,
        b'f' => 12,
        b'0' => 0,
        b'\\' | b'\'' | b'"' => letter,
        _ => return None,
    })
}

/// The value and length of the digits that start `bytes`, if there are at least `fewest`.
fn digits(bytes: &[u8], radix: u32, fewest: usize, most: usize) -> Option<(u8, usize)> {
    let values = bytes.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    let (value, count) = values.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
    (count >= fewest).then_some((value as u8, count))
}

/// The byte that a backslash and the start of `rest` stand for, and how much of `rest` they take.
fn escape(rest: &[u8], syntax: &Syntax) -> (u8, usize) {
    const KEEP_BACKSLASH: (u8, usize) = (b'\\', 0);
    let Some(&letter) = rest.first() else { return KEEP_BACKSLASH };
    let among = |letters: &[u8]| simple_escape(letter).filter(|_| letters.contains(&letter)).map(|byte| (byte, 1));
    let hexadecimal = |marker| digits(&rest[1..], 16, 2, 2).filter(|_| letter == marker).map(|(byte, _)| (byte, 3));
    if let Some(octal) = digits(rest, 8, 3, 3).filter(|_| syntax.takes_octal_escapes) {
        return octal;
    }
    match syntax.escapes {
        Escapes::Mars => (simple_escape(letter).unwrap_or(letter), 1),
        Escapes::Spim => among(b"nt\"0").or(hexadecimal(b'X')).unwrap_or(KEEP_BACKSLASH),
        Escapes::Mipsy => among(b"0nrt\\\"'").unwrap_or(KEEP_BACKSLASH),
        Escapes::C => {
            digits(rest, 8, 1, 3).or(hexadecimal(b'x')).unwrap_or((simple_escape(letter).unwrap_or(letter), 1))
        }
    }
}

/// The bytes of a quoted literal.
pub fn string(quoted: &str, syntax: &Syntax) -> Vec<u8> {
    let (mut text, mut bytes) = (&quoted[1..quoted.len() - 1], Vec::new());
    while let Some(character) = text.chars().next() {
        let mut length = character.len_utf8();
        if character == '\\' && text[1..].starts_with(|next: char| next.is_ascii()) {
            let (byte, taken) = escape(&text.as_bytes()[1..], syntax);
            // Where `\\` is two bytes, its second does not start another escape.
            let is_doubled = taken == 0 && text[1..].starts_with('\\');
            bytes.extend(std::iter::repeat_n(byte, 1 + usize::from(is_doubled)));
            length += taken + usize::from(is_doubled);
        } else if let Some(byte) = raw_byte(character) {
            bytes.push(byte);
        } else {
            bytes.extend(&text.as_bytes()[..length]);
        }
        text = &text[length..];
    }
    bytes
}

pub fn character(quoted: &str) -> Option<i64> {
    match string(quoted, &Syntax::compiled())[..] {
        [byte] => Some(byte.into()),
        ref bytes => Some(u32::from(str::from_utf8(bytes).ok()?.parse::<char>().ok()?).into()),
    }
}
