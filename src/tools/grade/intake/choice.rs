//! Which of a student's files make the program.
//!
//! Two files are *rivals* if they look like versions of the same thing, so that a program holds at most one of them.
//! Rivals are told apart by their names and by whether they assemble, but never by their marks.

use std::path::{Path, PathBuf};

use mipsc_assemble::{Assembly, Outline, Source};

use super::includes::Includes;
use super::listing::Entry;
use super::names::{self, text};
use crate::error::{Error, shown};
use crate::load;
use crate::tools::grade::suite::Suite;

const MOST_SOURCES: usize = 500;
/// With more rivals than this, none is tried.
const MOST_RIVALS: usize = 8;

struct Candidate<'a> {
    entry: &'a Entry,
    source: Source,
    outline: Outline,
}

type Files<'a> = Vec<&'a Candidate<'a>>;

struct Chooser<'a> {
    suite: &'a Suite,
    entries: &'a [Entry],
    includes: Includes<'a>,
}

fn listed(files: &[&Candidate]) -> String {
    files.iter().map(|file| file.entry.path.as_str()).collect::<Vec<_>>().join(", ")
}

fn holds(files: &[&Candidate], file: &Candidate) -> bool {
    files.iter().any(|other| std::ptr::eq(*other, file))
}

/// The items with the least key. Those without a key are left out.
fn least<T: Copy, K: Ord>(items: &[T], key: impl Fn(T) -> Option<K>) -> Vec<T> {
    let best = items.iter().filter_map(|&item| key(item)).min();
    items.iter().copied().filter(|&item| best.is_some() && key(item) == best).collect()
}

impl<'a> Chooser<'a> {
    fn assemble(&self, files: &[&Candidate]) -> Result<Assembly, Error> {
        let is_included = |path: &&PathBuf| {
            let mut wanted = files.iter().flat_map(|file| &file.outline.includes);
            wanted.any(|wanted| self.includes.suites_own(&text(wanted)) == Some(*path))
        };
        let [before, after] = [&self.suite.before, &self.suite.after].map(|paths| {
            paths.iter().filter(|path| !is_included(path)).map(|path| load::source(path)).collect::<Result<Vec<_>, _>>()
        });
        let own = files.iter().map(|file| Source { path: file.source.path.clone(), bytes: file.source.bytes.clone() });
        let sources = before?.into_iter().chain(own).chain(after?).collect();
        load::assemble_including(sources, &self.suite.options, &mut |path| self.includes.read(path))
    }

    fn has_entry(&self, file: &Candidate) -> bool {
        ["main", "__start"]
            .into_iter()
            .chain(self.suite.options.entry.as_deref())
            .any(|label| file.outline.defines(label))
    }

    fn are_rivals(&self, first: &Candidate, second: &Candidate) -> bool {
        let (ours, theirs) = (&first.outline, &second.outline);
        let shared = ours.labels.intersection(&theirs.labels).count();
        // Files that export different labels are parts of one program, even if each has its own `loop` and `done`.
        let are_parts = ours.exported.iter().any(|label| ours.defines(label) && !theirs.defines(label))
            || theirs.exported.iter().any(|label| theirs.defines(label) && !ours.defines(label));
        !std::ptr::eq(first, second)
            && (self.has_entry(first) && self.has_entry(second)
                || ours.exported.iter().any(|label| ours.defines(label) && theirs.exports(label))
                || !are_parts && 2 * shared > ours.labels.len().min(theirs.labels.len())
                || shared == 0 && !are_parts && names::plain(&first.entry.path) == names::plain(&second.entry.path))
    }

    /// Every source file that is the student's own. A `.txt` file counts only if there is no other.
    fn candidates(&self) -> Result<Vec<Candidate<'a>>, Error> {
        let is_wanted =
            |entry: &Entry| self.suite.submit.iter().any(|name| names::distance(&entry.path, name).is_some());
        // A file that has lost its extension counts only in the absence of the real one. It might be an executable.
        let is_present = |name: &String| self.entries.iter().any(|other| names::distance(&other.path, name).is_some());
        let stands_in = |entry: &Entry, names: &[String]| {
            names.iter().any(|name| names::has_lost_extension(&entry.path, name) && !is_present(name))
        };
        let kind = |entry: &Entry| match () {
            // The reference is marked only where it is all that there is.
            () if entry.is_private(self.suite) => names::is_source(&entry.path).then_some(1),
            () if is_for_another(self.suite, &entry.path) => None,
            () if stands_in(entry, &self.suite.submit) => Some(0),
            () if !names::is_source(&entry.path) && !is_wanted(entry) => {
                (names::plain(&entry.path).ends_with(".txt") || stands_in(entry, &self.suite.likely_names)).then_some(2)
            }
            () if self.includes.suites_own(&entry.path).is_some() && !is_wanted(entry) => Some(1),
            () => Some(0),
        };
        let sources = least(&self.entries.iter().collect::<Vec<_>>(), kind);
        if sources.len() > MOST_SOURCES {
            return Err(Error::Usage(format!("the submission has more than {MOST_SOURCES} source files")));
        }
        let (mut candidates, mut size) = (Vec::new(), 0);
        for entry in sources {
            let bytes = entry.read_source().map_err(|error| Error::Unreadable(entry.full_path(), error))?;
            size += bytes.len() as u64;
            if size > super::listing::LARGEST_SUBMISSION {
                return Err(Error::Usage("the submission's source files are too large".to_owned()));
            }
            let source = Source { path: entry.full_path(), bytes };
            let outline = Outline::new(&source);
            if kind(entry) != Some(2) || !outline.labels.is_empty() {
                candidates.push(Candidate { entry, source, outline });
            }
        }
        Ok(candidates)
    }

    /// The files that are neither included by another nor a mere copy of another, the likeliest first.
    fn roots(&self, mut files: Files<'a>) -> Files<'a> {
        files.sort_by_key(|file| (names::is_stale(&file.entry.path), file.entry.depth()));
        let wanted: Vec<(&Candidate, String)> =
            files.iter().flat_map(|file| file.outline.includes.iter().map(|path| (*file, text(path)))).collect();
        let mut roots: Files = Vec::new();
        for file in files {
            let is_included = |(by, name): &(&Candidate, String)| {
                // A leftover that includes the real program does not hide it.
                let is_hidden = names::is_stale(&by.entry.path) && self.has_entry(file);
                !std::ptr::eq(*by, file) && !is_hidden && names::distance(&file.entry.path, name).is_some()
            };
            if !wanted.iter().any(is_included) && roots.iter().all(|root| root.source.bytes != file.source.bytes) {
                roots.push(file);
            }
        }
        roots
    }

    /// The files that the suite's `submit` names, if they are all there.
    fn submitted(&self, all: &[&'a Candidate<'a>], notes: &mut Vec<String>) -> Result<Option<Files<'a>>, Error> {
        // A file of the right name in `old/` is not what was handed in, if there is anything else.
        let (all, mut files) = (least(all, |file| Some(names::is_stale(names::folder(&file.entry.path)))), Vec::new());
        for name in &self.suite.submit {
            let nearness = |file: &Candidate| {
                let path = &file.entry.path;
                Some((names::likeness(path, name)?, !path.ends_with(name), file.entry.depth()))
            };
            match &least(&all, nearness)[..] {
                [] => {
                    notes.push(format!("there is no {name}"));
                    return Ok(None);
                }
                [first, rest @ ..] if rest.iter().all(|other| other.source.bytes == first.source.bytes) => {
                    files.push(*first)
                }
                several => return Err(unclear(several)),
            }
        }
        let roots = self.roots(files.clone());
        files.retain(|file| holds(&roots, file));
        Ok(Some(files).filter(|files| !files.is_empty()))
    }

    /// Assembles `core`. If that fails or lacks a routine, it tries with the `spare` files too, and then the main file alone.
    fn complete(&self, core: Files<'a>, spare: &[&'a Candidate<'a>]) -> Result<(Files<'a>, Assembly), Error> {
        let has_routines = |assembly: &Assembly| {
            self.suite
                .cases
                .iter()
                .filter_map(|case| case.call.as_ref())
                .all(|call| assembly.program.symbol(call).is_some())
        };
        let first = self.assemble(&core);
        let mut wider = core.clone();
        for &file in spare {
            if !holds(&wider, file) && wider.iter().all(|other| !self.are_rivals(file, other)) {
                wider.push(file);
            }
        }
        let main: Files = core.iter().copied().filter(|file| self.has_entry(file)).collect();
        for files in [wider, main].into_iter().filter(|_| !first.as_ref().is_ok_and(has_routines)) {
            let is_new = files.len() != core.len() && !files.is_empty();
            if let Some(assembly) = is_new.then(|| self.assemble(&files).ok()).flatten().filter(has_routines) {
                return Ok((files, assembly));
            }
        }
        Ok((core, first?))
    }

    fn choose(&self, roots: &[&'a Candidate<'a>]) -> Result<(Files<'a>, Assembly), Error> {
        let standing = |file: &Candidate| (names::is_stale(&file.entry.path), file.entry.depth());
        let mut core = least(roots, |file| Some(standing(file)));
        if core.iter().all(|file| !self.has_entry(file)) {
            // The `main` for these files may lie deeper. Beside mere libraries, it may even be a filled-in `template.s`.
            let are_libraries = core.iter().all(|file| !file.outline.exported.is_empty());
            let fits = |main: &&Candidate| {
                (are_libraries || standing(main).0 == standing(core[0]).0)
                    && core.iter().all(|file| !self.are_rivals(file, main))
            };
            let mains = least(roots, |file| self.has_entry(file).then(|| standing(file)));
            core.extend(mains.into_iter().filter(fits).collect::<Files>());
        }
        // MARS starts at the first instruction of the first file.
        core.sort_by_key(|file| !self.has_entry(file));
        let rivals: Files =
            core.iter().copied().filter(|file| core.iter().any(|other| self.are_rivals(file, other))).collect();
        if rivals.is_empty() {
            return self.complete(core, roots);
        }
        let named = least(&rivals, |file| {
            self.suite.likely_names.iter().position(|name| names::likeness(&file.entry.path, name).is_some())
        });
        let rivals = if named.is_empty() { rivals } else { named };
        if rivals.len() > MOST_RIVALS {
            return Err(unclear(&rivals));
        }
        let with = |chosen: &Candidate| {
            self.complete(core.iter().copied().filter(|file| !self.are_rivals(file, chosen)).collect(), roots)
        };
        let (mut working, failed): (Vec<_>, Vec<_>) = rivals.iter().map(|rival| with(rival)).partition(Result::is_ok);
        match working.len() {
            // Perhaps they are no rivals after all, and need one another.
            0 => self
                .assemble(&core)
                .map(|assembly| (core.clone(), assembly))
                .or_else(|error| failed.into_iter().next().unwrap_or(Err(error))),
            1 => working.remove(0),
            _ => Err(unclear(&rivals)),
        }
    }
}

/// Whether a file answers better to a name that another exercise asks for than to any that this one does.
pub fn is_for_another(suite: &Suite, path: &str) -> bool {
    let nearest = |wanted: &[String]| wanted.iter().filter_map(|name| names::likeness(path, name)).min();
    nearest(&suite.others_files).is_some_and(|others| nearest(&suite.submit).is_none_or(|own| others < own))
}

pub fn missing(suite: &Suite) -> Error {
    Error::Usage(format!("the submission has no {}", shown(Path::new(&suite.submit.join(", ")))))
}

fn unclear(files: &[&Candidate]) -> Error {
    Error::Usage(format!(
        "it is unclear which of these files is meant: {}; a suite's `submit` can name it, and `--layout class` marks each",
        shown(Path::new(&listed(&files[..files.len().min(MOST_RIVALS)])))
    ))
}

/// Assembles a student's program, and says in `notes` which files were left out of it.
pub fn assemble(suite: &Suite, entries: &[Entry], notes: &mut Vec<String>) -> Result<Assembly, Error> {
    let chooser = Chooser { suite, entries, includes: Includes { suite, entries } };
    let candidates = chooser.candidates()?;
    let all: Files = candidates.iter().collect();
    let roots = chooser.roots(all.clone());
    if all.is_empty() && entries.iter().any(|entry| is_for_another(suite, &entry.path)) {
        return Err(missing(suite));
    }
    if all.is_empty() {
        let found: Vec<&str> = entries.iter().take(5).map(|entry| entry.path.as_str()).collect();
        let only =
            if found.is_empty() { String::new() } else { format!(", only {}", shown(Path::new(&found.join(", ")))) };
        return Err(Error::Usage(format!("the submission holds no .s or .asm files{only}")));
    }
    let (files, assembly) = match chooser.submitted(&all, notes)? {
        Some(files) => chooser.complete(files, &roots)?,
        // Files that all include one another have no root, and the assembler will say so.
        None => chooser.choose(if roots.is_empty() { &all[..1] } else { &roots })?,
    };
    let left_out: Files =
        roots.into_iter().filter(|file| files.iter().all(|used| used.source.bytes != file.source.bytes)).collect();
    if !left_out.is_empty() {
        notes.push(format!("marked {}; left out {}", listed(&files), listed(&left_out)));
    }
    Ok(assembly)
}
