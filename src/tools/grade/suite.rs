//! What a suite holds, however it was written: its cases, and the limits that they run under.

use std::path::{Path, PathBuf};
use std::time::Duration;

use mipsc_core::picture::Picture;
use mipsc_core::program::FileAccess;

use super::matching::Matching;
use super::values::Values;
use crate::error::{Error, shown};
use crate::load;
use mipsc_assemble::{Dialect, Options};

pub const INPUT_EXTENSIONS: [&str; 3] = ["in", "stdin", "input"];
pub const OUTPUT_EXTENSIONS: [&str; 4] = ["out", "stdout", "output", "expected"];
const LARGEST_FILE: u64 = 64 << 20;
const DEFAULT_STEPS: u64 = 500_000_000;
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_OUTPUT: u64 = 1 << 20;
const AUTO_HEAP: u64 = 256 << 20;

/// A case's input or its expected output.
#[derive(Default)]
pub struct Text {
    pub plain: Vec<u8>,
    /// The bytes of the file, if they differ. A byte order mark or CRLF is usually an editor's doing, but may be what
    /// the case is about, so a submission passes with either reading.
    pub as_saved: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Exactly(u8),
    /// Any with which the program ends of its own accord.
    Any,
}

#[derive(Default)]
pub struct Case {
    pub name: String,
    pub input: Text,
    pub output: Option<Text>,
    pub matching: Matching,
    /// How far a real number may be from the one expected.
    pub tolerance: f64,
    pub picture: Option<Picture>,
    /// Without one, 0 is expected.
    pub status: Option<Status>,
    pub arguments: Vec<String>,
    pub seed: u64,
    pub random: Option<Vec<f64>>,
    pub clock: Option<i64>,
    pub points: f64,
    /// Students are told only whether they passed it.
    pub is_hidden: bool,
    pub call: Option<String>,
    pub given: Values,
    pub expected: Values,
}

/// The cases for one program. A lab has one of these for each of its exercises.
#[derive(Default)]
pub struct Suite {
    /// The exercise's name, in a lab.
    pub exercise: Option<String>,
    /// The names of the files that the lab's other exercises ask for.
    pub others_files: Vec<String>,
    pub options: Options,
    pub before: Vec<PathBuf>,
    pub after: Vec<PathBuf>,
    /// The name and contents of each file that every case starts with.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// The names of the files that a student has to hand in.
    pub submit: Vec<String>,
    /// The names that suggest that a file is the one meant, the likeliest first.
    pub likely_names: Vec<String>,
    pub reference: Option<PathBuf>,
    /// The real paths of what no submission may include: the suite, its reference, and the files of its cases.
    pub private: Vec<PathBuf>,
    pub cases: Vec<Case>,
}

impl Suite {
    /// What reports call a case.
    pub fn title(&self, case: &Case) -> String {
        self.exercise.as_ref().map_or_else(|| case.name.clone(), |exercise| format!("{exercise}: {}", case.name))
    }

    /// One file of a program, with the suite's own before and after it.
    pub fn sources_around(&self, path: &Path) -> Vec<PathBuf> {
        [&self.before[..], &[path.to_owned()], &self.after].concat()
    }

    /// The options with which that file may include those of its own folder.
    pub fn options_beside(&self, path: &Path) -> Options {
        let mut options = self.options.clone();
        options.settings.files = FileAccess::Within(load::folder_of(path).to_owned());
        options
    }

    /// Whether a file is this suite's secret, or looks like another's that may lie beside it.
    pub fn keeps_private(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return false };
        let is_of_a_suite =
            [&INPUT_EXTENSIONS[..], &OUTPUT_EXTENSIONS, &["toml"]].iter().any(|known| has_extension(&real, known));
        is_of_a_suite || self.private.contains(&real)
    }
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Reads one of a suite's files, unless it is too large.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    load::read_within(path, LARGEST_FILE, "a suite's files")
}

/// The text of a file in UTF-8 with plain line ends, unless the file is not text.
fn plain_text(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed).then(|| text.replace("\r\n", "\n"))
}

/// Reads a TOML or JSON file.
pub fn read_text(path: &Path) -> Result<String, Error> {
    plain_text(&read(path)?).ok_or_else(|| Error::Usage(format!("{} is not UTF-8", shown(path))))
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
        .no_files()
        .max_steps(DEFAULT_STEPS)
        .max_output(DEFAULT_OUTPUT)
        .timeout(Some(DEFAULT_TIMEOUT))
}
