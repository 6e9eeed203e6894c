//! The messages of an editor's two protocols, which are both JSON after a `Content-Length`.
//!
//! The reader of `lsp-server` gives up at the first message that is not valid, and JavaScript writes one whenever
//! a document holds half of a surrogate pair.

use std::io::{self, BufRead, Read};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver};

use regex_lite::{Captures, Regex};
use serde_json::Value;

const LONGEST_HEADERS: u64 = 1 << 12;
const LONGEST_MESSAGE: u64 = 64 << 20;

/// A whole pair of surrogates, half of one, or any other escape.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)|\\.").expect("the pattern is valid")
});

/// The replacement character is one UTF-16 unit too, so no column moves.
fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes).or_else(|_| {
        let mend = |escape: &Captures| escape.get(1).map_or(&escape[0], |_| "\u{fffd}").to_owned();
        serde_json::from_str(&ESCAPE.replace_all(&String::from_utf8_lossy(bytes), mend))
    })
}

fn read_message(input: &mut impl BufRead) -> Option<serde_json::Result<Value>> {
    let headers = input.take(LONGEST_HEADERS).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = headers
        .filter_map(|line| line.to_ascii_lowercase().strip_prefix("content-length:")?.trim().parse::<u64>().ok())
        .last()?;
    let mut body = Vec::new();
    input.take(length.min(LONGEST_MESSAGE)).read_to_end(&mut body).ok()?;
    io::copy(&mut input.take(length.saturating_sub(LONGEST_MESSAGE)), &mut io::sink()).ok()?;
    Some(parse(&body))
}

/// Reads standard input on a thread of its own, as far ahead as the editor has written.
pub fn incoming() -> Receiver<serde_json::Result<Value>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        std::iter::from_fn(|| read_message(&mut input)).try_for_each(|message| sender.send(message).ok())
    });
    receiver
}

pub fn framed(message: &Value) -> String {
    let text = message.to_string();
    format!("Content-Length: {}\r\n\r\n{text}", text.len())
}
