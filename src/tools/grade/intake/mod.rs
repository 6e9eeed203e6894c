//! From what was handed in to one assembled program for each student.
//!
//! [`listing`] gives the files of a folder or a zip, [`class`] divides a download among its students, and
//! [`choice`] decides which of a student's files make the program, with [`includes`] to find those that it names.
//! [`names`] knows how file names get mangled.

mod choice;
mod class;
mod includes;
mod listing;
mod names;

use std::path::{Path, PathBuf};

use mipsc_assemble::Assembly;
use mipsc_core::program::FileAccess;

use super::suite::Suite;
use crate::error::{Error, shown};
use crate::load;
use listing::Entry;

/// Whether each path on the command line is one submission or holds many.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Layout {
    /// Tell from the names of its files
    Auto,
    /// Each path holds a class: a download, or a file, folder or zip for each student
    Class,
    /// Each path is one submission
    Single,
}

/// Whose submission it is.
#[derive(Clone, Default, serde::Serialize)]
pub struct Student {
    pub name: String,
    /// The number or the user name by which the course's site knows them.
    pub id: Option<String>,
    pub late: bool,
}

enum Source {
    /// A source file that was named on the command line.
    File(PathBuf),
    Files(Vec<Entry>),
    /// A zip that was refused.
    Refused(String),
}

pub struct HandIn {
    pub student: Student,
    source: Source,
}

#[derive(Default)]
pub struct Intake {
    pub hand_ins: Vec<HandIn>,
    /// Whether any path held a class.
    pub has_class: bool,
    /// The files of a download that belong to no student.
    pub unmatched: Vec<String>,
}

/// Finds the submissions in the paths.
pub fn take_in(paths: &[PathBuf], layout: Layout) -> Result<Intake, Error> {
    let mut intake = Intake::default();
    for path in paths {
        let is_folder = path.metadata().map_err(|error| Error::Unreadable(path.clone(), error))?.is_dir();
        let student = Student { name: path.to_string_lossy().into_owned(), ..Student::default() };
        let listed = match () {
            () if is_folder => listing::of_folder(path),
            () if names::is_zip(&student.name) => listing::of_zip(path),
            () => {
                intake.hand_ins.push(HandIn { student, source: Source::File(path.clone()) });
                continue;
            }
        };
        match listed.map(|entries| class::divide(entries, layout, paths.len() == 1)) {
            Ok(Ok(class)) => {
                let hand_in = |(student, entries)| HandIn { student, source: Source::Files(entries) };
                intake.hand_ins.extend(class.students.into_iter().map(hand_in));
                intake.unmatched.extend(class.unmatched);
                intake.has_class = true;
            }
            Ok(Err(entries)) => intake.hand_ins.push(HandIn { student, source: Source::Files(entries) }),
            Err(why) => intake.hand_ins.push(HandIn { student, source: Source::Refused(why) }),
        }
    }
    if intake.hand_ins.is_empty() {
        return Err(Error::Usage(format!("{} holds no submissions", shown(&paths[0]))));
    }
    Ok(intake)
}

/// Assembles one file with the suite's. It may include the files of its own folder.
pub fn assemble_file(suite: &Suite, path: &Path) -> Result<Assembly, Error> {
    let mut options = suite.options.clone();
    options.settings.files = FileAccess::Within(load::folder_of(path).to_owned());
    let paths: Vec<PathBuf> = [&suite.before[..], &[path.to_owned()], &suite.after].concat();
    load::assemble_files(&paths, &options)
}

impl HandIn {
    /// The program, or the message that says why there is none. Each choice that was made goes into `notes`.
    pub fn assemble(self, suite: &Suite, notes: &mut Vec<String>) -> Result<Assembly, String> {
        match self.source {
            Source::File(path) => assemble_file(suite, &path),
            Source::Files(entries) => listing::unpacked(entries)
                .map_err(Error::Usage)
                .and_then(|files| choice::assemble(suite, &files, notes)),
            Source::Refused(why) => Err(Error::Usage(why)),
        }
        .map_err(|error| error.to_string())
    }
}
