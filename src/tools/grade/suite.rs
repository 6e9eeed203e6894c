//! What a suite holds, however it was written: its cases, and the limits that they run under.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mipsc_core::isa::Reg;
use mipsc_core::picture::Picture;
use serde::Deserialize;

use crate::error::{Error, shown};
use mipsc_assemble::{Dialect, Options};

const LARGEST_FILE: u64 = 64 << 20;
const DEFAULT_STEPS: u64 = 500_000_000;
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_OUTPUT: u64 = 1 << 20;
const AUTO_HEAP: u64 = 256 << 20;

/// A register's or a word's contents.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a number or a label")]
pub enum Value {
    Number(i64),
    Label(String),
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Contents {
    Words(Vec<Value>),
    Halves(Vec<Value>),
    Bytes(Vec<Value>),
    /// Text, which is followed in memory by a NUL.
    String(String),
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Matching {
    #[default]
    Exact,
    /// White space at the end of each line, and at the end of the output, is ignored.
    Trimmed,
}

/// Registers and memory, given or expected.
#[derive(Default)]
pub struct Values {
    pub registers: Vec<(Reg, Value)>,
    pub memory: BTreeMap<String, Contents>,
}

/// A case's input or its expected output.
#[derive(Default)]
pub struct Text {
    pub plain: Vec<u8>,
    /// The bytes of the file, if they differ. A byte order mark or CRLF is usually an editor's doing, but may be what
    /// the case is about, so a submission passes with either reading.
    pub as_saved: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Case {
    pub name: String,
    pub input: Text,
    pub output: Option<Text>,
    pub picture: Option<Picture>,
    pub status: u8,
    pub arguments: Vec<String>,
    pub seed: u64,
    pub points: f64,
    pub call: Option<String>,
    pub given: Values,
    pub expected: Values,
}

pub struct Suite {
    pub options: Options,
    pub before: Vec<PathBuf>,
    pub after: Vec<PathBuf>,
    /// The name and contents of each file that every case starts with.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub matching: Matching,
    pub cases: Vec<Case>,
}

/// Reads one of a suite's files, unless it is too large.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let result = std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
    match result.map_err(|error| Error::Unreadable(path.to_owned(), error))? as u64 {
        ..=LARGEST_FILE => Ok(bytes),
        _ => Err(Error::Usage(format!(
            "{} is past the limit of {} MiB for a suite's files",
            shown(path),
            LARGEST_FILE >> 20
        ))),
    }
}

/// The text of a file in UTF-8 with plain line ends, unless the file is not text.
fn plain_text(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed).then(|| text.replace("\r\n", "\n"))
}

/// Reads a TOML file.
pub fn read_text(path: &Path) -> Result<String, Error> {
    plain_text(&read(path)?).ok_or_else(|| Error::Usage(format!("{} is not UTF-8, as TOML must be", shown(path))))
}

impl Text {
    pub fn read(path: &Path) -> Result<Text, Error> {
        let saved = read(path)?;
        Ok(match plain_text(&saved).map(String::into_bytes).filter(|plain| *plain != saved) {
            Some(plain) => Text { plain, as_saved: Some(saved) },
            None => Text { plain: saved, as_saved: None },
        })
    }
}

/// Options with the default limits. The heap needs no limit under MARS or SPIM, whose own heaps are small.
pub fn limited(dialect: Dialect) -> Options {
    let heap = matches!(dialect, Dialect::Auto | Dialect::Mipsy).then_some(AUTO_HEAP);
    Options { heap, ..Options::default() }
        .dialect(dialect)
        .max_steps(DEFAULT_STEPS)
        .max_output(DEFAULT_OUTPUT)
        .timeout(Some(DEFAULT_TIMEOUT))
}

impl Contents {
    /// The values and the width of each in bits. A string has no values.
    pub fn numbers(&self) -> (&[Value], u32) {
        match self {
            Contents::Words(values) => (values, 32),
            Contents::Halves(values) => (values, 16),
            Contents::Bytes(values) => (values, 8),
            Contents::String(_) => (&[], 8),
        }
    }
}
