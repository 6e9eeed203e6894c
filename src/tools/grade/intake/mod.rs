//! From what was handed in to one assembled program for each student.
//!
//! [`listing`] gives the files of a folder or an [`archive`], [`class`] divides a download among its students, and
//! [`choice`] decides which of a student's files make the program, with [`includes`] to find those that it names.
//! [`sites`] knows how course sites name their files, [`names`] how those names get mangled, and [`spelling`] how
//! they are encoded.

mod archive;
mod choice;
mod class;
mod includes;
mod listing;
mod names;
mod sites;
mod spelling;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mipsc_assemble::{Assembly, Outline, Source};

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

enum Work {
    /// A source file that was named on the command line.
    File(PathBuf),
    Files(Vec<Entry>),
    /// A zip that was refused, or a folder or a zip that could not be read.
    Refused(Error),
}

/// A student's program for one exercise.
pub struct Attempt {
    pub assembly: Result<Assembly, Rc<Error>>,
    /// The choices that were made among the files.
    pub notes: Vec<String>,
}

pub struct HandIn {
    pub student: Student,
    work: Work,
}

#[derive(Default)]
pub struct Intake {
    pub hand_ins: Vec<HandIn>,
    /// Whether any path held a class.
    pub has_class: bool,
    /// The files of a download that belong to no student.
    pub unmatched: Vec<String>,
    /// The real paths of the source files that were named one by one.
    pub programs: Vec<PathBuf>,
}

/// Whether the paths are files in one folder, each of which a lab asks for by another name.
fn are_one_students(paths: &[PathBuf], suites: &[Suite]) -> bool {
    let wanted = |path: &PathBuf| {
        let names = suites.iter().flat_map(|suite| &suite.submit);
        let answers = names.filter_map(|name| Some((names::likeness(&names::text(path), name)?, name)));
        answers.min().filter(|_| path.is_file() && path.parent() == paths[0].parent()).map(|found| found.1)
    };
    let names: Option<BTreeSet<&String>> = paths.iter().map(wanted).collect();
    suites.len() > 1 && paths.len() > 1 && names.is_some_and(|names| names.len() == paths.len())
}

/// Finds the submissions in the paths.
pub fn take_in(paths: &[PathBuf], layout: Layout, suites: &[Suite]) -> Result<Intake, Error> {
    let mut intake = Intake::default();
    if are_one_students(paths, suites) {
        let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        let student = Student { name: names.join(" "), ..Student::default() };
        intake.hand_ins.push(HandIn { student, work: Work::Files(listing::of_files(paths)) });
        return Ok(intake);
    }
    for path in paths {
        let is_folder = path.metadata().map_err(|error| Error::Unreadable(path.clone(), error))?.is_dir();
        let student = Student { name: path.to_string_lossy().into_owned(), ..Student::default() };
        let listed = match () {
            () if is_folder => listing::of_folder(path),
            () if names::is_archive(&student.name) => listing::of_archive(path),
            () => {
                intake.programs.extend(path.canonicalize());
                intake.hand_ins.push(HandIn { student, work: Work::File(path.clone()) });
                continue;
            }
        };
        match listed.map(|entries| class::divide(entries, layout, paths.len() == 1)) {
            Ok(Ok(class)) => {
                let hand_in = |(student, entries)| HandIn { student, work: Work::Files(entries) };
                intake.hand_ins.extend(class.students.into_iter().map(hand_in));
                intake.unmatched.extend(class.unmatched);
                intake.has_class = true;
            }
            Ok(Err(entries)) => intake.hand_ins.push(HandIn { student, work: Work::Files(entries) }),
            Err(why) => intake.hand_ins.push(HandIn { student, work: Work::Refused(why) }),
        }
    }
    if intake.hand_ins.is_empty() {
        return Err(Error::Usage(format!("{} holds no submissions", shown(&paths[0]))));
    }
    Ok(intake)
}

/// Assembles one file with the suite's. It may include the files of its own folder, but not the suite's secrets or
/// another of the `programs`.
fn assemble_file(suite: &Suite, path: &Path, programs: &[PathBuf]) -> Result<Assembly, Error> {
    let options = suite.options_beside(path);
    let sources = suite.sources_around(path).iter().map(|path| load::source(path)).collect::<Result<_, _>>()?;
    load::assemble_including(sources, &options, &mut |included| {
        if suite.keeps_private(included) {
            return Err(io::Error::other(includes::PRIVATE));
        }
        let source = Source { path: included.to_owned(), bytes: load::include(&options.settings.files, included)? };
        // A pattern such as `*.s` names a library too, which is still there to be included.
        if included.canonicalize().is_ok_and(|real| programs.contains(&real)) && Outline::new(&source).defines("main") {
            return Err(io::Error::other("it is a submission of its own"));
        }
        Ok(source.bytes)
    })
}

impl HandIn {
    /// One program for each exercise.
    pub fn assemble(self, suites: &[Suite], programs: &[PathBuf]) -> Vec<Attempt> {
        let work = match self.work {
            Work::Files(entries) => listing::unpacked(entries).map(Work::Files),
            Work::Refused(error) => Err(error),
            file => Ok(file),
        };
        let work = work.map_err(Rc::new);
        let attempt = |suite: &Suite| {
            let mut notes = Vec::new();
            let assembly = work.as_ref().map_err(Rc::clone).and_then(|work| {
                Ok(match work {
                    Work::File(path) if !choice::is_for_another(suite, &names::text(path)) => {
                        assemble_file(suite, path, programs)
                    }
                    Work::Files(entries) => choice::assemble(suite, entries, &mut notes),
                    _ => Err(choice::missing(suite)),
                }?)
            });
            Attempt { assembly, notes }
        };
        suites.iter().map(attempt).collect()
    }
}
