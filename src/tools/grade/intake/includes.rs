//! What an `.include` in a submission means, when files may have been renamed or moved on their way in.

use std::io;
use std::path::{Path, PathBuf};

use super::listing::Entry;
use super::names::{self, text};
use crate::tools::grade::suite::Suite;

pub const PRIVATE: &str = "it belongs to the suite, and no submission may read it";

pub struct Includes<'a> {
    pub suite: &'a Suite,
    pub entries: &'a [Entry],
}

impl<'a> Includes<'a> {
    /// The suite's own source file of this name.
    pub fn suites_own(&self, path: &str) -> Option<&'a PathBuf> {
        let mut own = self.suite.before.iter().chain(&self.suite.after).chain(&self.suite.options.exception_file);
        own.find(|own| names::distance(path, &text(own)).is_some())
    }

    /// The file that an `.include` of this path means: the one that is there, or else the nearest of that name.
    fn included(&self, path: &Path) -> Option<&'a Entry> {
        let (wanted, exact) = (text(path), mipsc_assemble::tidy(path));
        let nearness = |entry: &&Entry| {
            let full = mipsc_assemble::tidy(&entry.full_path());
            let distance = names::distance(&entry.path, &wanted)?;
            Some((
                full != exact,
                full.parent() != exact.parent(),
                names::is_stale(&entry.path),
                distance,
                entry.depth(),
            ))
        };
        self.entries
            .iter()
            .filter_map(|entry| Some((nearness(&entry)?, entry)))
            .min_by_key(|found| found.0)
            .map(|found| found.1)
    }

    /// The suite's files win over a student's copies, and nothing else outside the submission can be reached.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let name = text(path);
        let provided = self.suite.files.iter().find(|(own, _)| names::plain(&text(own)) == names::plain(&name));
        match (self.suites_own(&name), provided) {
            (Some(own), _) => std::fs::read(own),
            (_, Some((_, bytes))) => Ok(bytes.clone()),
            _ => match self.included(path) {
                Some(entry) if entry.is_private(self.suite) => Err(io::Error::other(PRIVATE)),
                Some(entry) => entry.read_source(),
                None => Err(io::Error::other("the submission has no such file")),
            },
        }
    }
}
