//! Suites: their cases and default limits, and a folder of files as one.

mod toml_file;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mipsc_core::isa::Reg;
use serde::Deserialize;

use crate::error::Error;
use crate::load;
use mipsc_assemble::{Dialect, Options};

const LARGEST_FILE: u64 = 64 << 20;
const DEFAULT_STEPS: u64 = 500_000_000;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_OUTPUT: u64 = 1 << 20;
const AUTO_HEAP: u64 = 256 << 20;
const INPUT_EXTENSIONS: [&str; 3] = ["in", "stdin", "input"];
const OUTPUT_EXTENSIONS: [&str; 4] = ["out", "stdout", "output", "expected"];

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
    /// With its NUL.
    String(String),
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Matching {
    #[default]
    Exact,
    /// Apart from white space at the end of each line and of the whole.
    Trimmed,
}

/// Registers and memory, given or expected.
#[derive(Default)]
pub struct Values {
    pub registers: Vec<(Reg, Value)>,
    pub memory: BTreeMap<String, Contents>,
}

#[derive(Default)]
pub struct Case {
    pub name: String,
    pub input: Vec<u8>,
    pub output: Option<Vec<u8>>,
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

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let result = std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
    match result.map_err(|error| Error::Unreadable(path.to_owned(), error))? as u64 {
        ..=LARGEST_FILE => Ok(bytes),
        _ => Err(Error::Usage(format!(
            "{} is past the limit of {} MiB for a suite's files",
            path.display(),
            LARGEST_FILE >> 20
        ))),
    }
}

/// The default limits. MARS and SPIM have small heaps already.
fn limited(dialect: Dialect) -> Options {
    let heap = matches!(dialect, Dialect::Auto | Dialect::Mipsy).then_some(AUTO_HEAP);
    Options { heap, ..Options::default() }
        .dialect(dialect)
        .max_steps(DEFAULT_STEPS)
        .max_output(DEFAULT_OUTPUT)
        .timeout(Some(DEFAULT_TIMEOUT))
}

impl Contents {
    /// The numbers, unless it is a string, and the bits in each.
    pub fn numbers(&self) -> (&[Value], u32) {
        match self {
            Contents::Words(values) => (values, 32),
            Contents::Halves(values) => (values, 16),
            Contents::Bytes(values) => (values, 8),
            Contents::String(_) => (&[], 8),
        }
    }
}

impl Suite {
    fn from_folder(folder: &Path) -> Result<Suite, Error> {
        let (files, mut cases) = (load::files_in(folder)?, Vec::new());
        let is_among = |path: &Path, extensions: &[&str]| {
            path.extension().is_some_and(|extension| extensions.iter().any(|known| extension == *known))
        };
        let beside = |path: &Path, extensions: &[&str]| {
            extensions.iter().map(|extension| path.with_extension(extension)).find(|other| other.is_file())
        };
        if let Some(lone) =
            files.iter().find(|path| is_among(path, &INPUT_EXTENSIONS) && beside(path, &OUTPUT_EXTENSIONS).is_none())
        {
            return Err(Error::Usage(format!("{} has no expected output beside it", lone.display())));
        }
        for path in files.iter().filter(|path| is_among(path, &OUTPUT_EXTENSIONS)) {
            let (name, input) =
                (path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), beside(path, &INPUT_EXTENSIONS));
            let input = input.map_or(Ok(Vec::new()), |input| read(&input))?;
            cases.push(Case { name, input, output: Some(read(path)?), points: 1.0, ..Case::default() });
        }
        Ok(Suite {
            options: limited(Dialect::Auto),
            before: Vec::new(),
            after: Vec::new(),
            files: Vec::new(),
            matching: Matching::Exact,
            cases,
        })
    }

    pub fn read(path: &Path) -> Result<Suite, Error> {
        let suite = if path.is_dir() { Suite::from_folder(path) } else { toml_file::read_suite(path) }?;
        if suite.cases.is_empty() { Err(Error::Usage(format!("{} has no cases", path.display()))) } else { Ok(suite) }
    }
}
