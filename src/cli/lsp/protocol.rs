//! Files and positions as the Language Server Protocol writes them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A document that is not a file, such as a new one, keeps its whole address as its path.
pub fn path(uri: &str) -> PathBuf {
    let Some(rest) = uri.strip_prefix("file://") else { return uri.into() };
    let decoded = percent_decode_str(rest).decode_utf8_lossy();
    match decoded.as_bytes() {
        [b'/', _, b':', ..] if cfg!(windows) => decoded[1..].into(),
        [b'/', ..] => decoded.into_owned().into(),
        _ => format!("//{decoded}").into(),
    }
}

pub fn uri(path: &Path) -> String {
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if !path.is_absolute() {
        return text;
    }
    let (rest, start) =
        text.strip_prefix("//").map_or((&text[..], if text.starts_with('/') { "" } else { "/" }), |rest| (rest, ""));
    format!("file://{start}{}", utf8_percent_encode(rest, ESCAPED))
}

pub fn range(line: u32, columns: &Range<u32>) -> Value {
    json!({"start": {"line": line, "character": columns.start}, "end": {"line": line, "character": columns.end}})
}
