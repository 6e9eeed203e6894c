//! Decodes source files, in whatever encoding people saved them.
//!
//! A string must keep its bytes whatever the encoding, so nothing is transcoded but UTF-16. Each
//! byte that is not UTF-8 becomes a private-use character, which turns back into it in a string.

const RAW_BYTES: u32 = 0x10_fe00;

fn raw(byte: u8) -> char {
    char::from_u32(RAW_BYTES + u32::from(byte)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// The byte that `character` stands for, if it is not really a character.
pub fn raw_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(RAW_BYTES)?).ok()
}

/// What a raw byte most likely means: its character in Windows-1252.
pub fn likely(character: char) -> char {
    match raw_byte(character) {
        None => character,
        Some(0x91) => '\u{2018}',
        Some(0x92) => '\u{2019}',
        Some(0x93) => '\u{201c}',
        Some(0x94) => '\u{201d}',
        Some(0x96) => '\u{2013}',
        Some(0x97) => '\u{2014}',
        Some(0x80..0xa0) => char::REPLACEMENT_CHARACTER,
        Some(byte) => char::from(byte),
    }
}

/// At most `length` characters of `text`, fit for a terminal.
pub fn displayed(text: &str, length: usize) -> String {
    if text.len() <= length && text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t')) {
        return text.to_owned();
    }
    let printable = |character: char| if character.is_control() && character != '\t' { ' ' } else { character };
    text.chars().take(length).map(likely).map(printable).collect()
}

/// Whether UTF-16 is big-endian, or `None` if this is not UTF-16.
fn utf16_order(bytes: &[u8]) -> Option<bool> {
    let start = &bytes[..bytes.len().min(64) & !1];
    let is_ascii_at =
        |low: usize| !start.is_empty() && start.chunks(2).all(|pair| pair[low] != 0 && pair[1 - low] == 0);
    match bytes {
        [0xff, 0xfe, ..] => Some(false),
        [0xfe, 0xff, ..] => Some(true),
        _ => [false, true].into_iter().find(|&big| is_ascii_at(big.into())),
    }
}

/// Whether the high bytes pair up as in Shift-JIS, GBK or Big5, whose second byte may look like `\`.
fn is_double_byte(bytes: &[u8]) -> bool {
    let (mut rest, mut pairs, mut unlike_latin) = (bytes.iter(), 0, 0);
    while let Some(&lead) = rest.find(|byte| !byte.is_ascii()) {
        let Some(&trail @ 0x40..) = rest.next() else { return false };
        pairs += 1;
        unlike_latin += usize::from(trail >= 0x80 || matches!(lead, 0x81..=0x84 | 0x86..=0x90 | 0x95 | 0x98..=0x9f));
    }
    unlike_latin * 3 >= pairs
}

/// The text of a file, or `None` if it is binary.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let mut text = String::with_capacity(bytes.len());
    if let Some(big) = utf16_order(bytes) {
        let unit = |pair: &[u8]| u16::from(pair[usize::from(big)]) | u16::from(pair[usize::from(!big)]) << 8;
        text = String::from_utf16_lossy(&bytes.chunks_exact(2).map(unit).collect::<Vec<u16>>());
    } else if str::from_utf8(bytes).is_err() && is_double_byte(bytes) && !bytes.starts_with("\u{feff}".as_bytes()) {
        let mut is_trail = false;
        for &byte in bytes {
            text.push(if is_trail || !byte.is_ascii() { raw(byte) } else { byte.into() });
            is_trail = !is_trail && !byte.is_ascii();
        }
    } else {
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().copied().map(raw));
        }
    }
    // Some editors pad a file with NULs, and old ones end it with Ctrl-Z.
    text.truncate(text.trim_end_matches(['\0', '\x1a']).len());
    // clang writes the bytes of its debugging tables in comments, so a NUL there is no sign of a binary file.
    let is_binary = |line: &str| line.split('#').next().is_some_and(|code| code.contains('\0'));
    (!text.contains('\0') || !text.split('\n').any(is_binary)).then_some(text)
}

/// The ASCII character that `character` is mistaken for.
pub fn look_alike(character: char) -> Option<char> {
    match character {
        '\u{2018}' | '\u{2019}' | '\u{201a}' | '\u{2032}' | '\u{b4}' => Some('\''),
        '\u{201c}' | '\u{201d}' | '\u{201e}' | '\u{2033}' | '\u{ab}' | '\u{bb}' => Some('"'),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        '\u{3001}' => Some(','),
        '\u{3002}' => Some('.'),
        '\u{d7}' => Some('x'),
        '\u{37e}' => Some(';'),
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(character) - 0xfee0),
        _ => None,
    }
}

pub fn is_blank(character: char) -> bool {
    likely(character).is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{2060}')
}
