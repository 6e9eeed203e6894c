//! Which of the project's files make the program, and its assembly.
//!
//! A project may hold several programs, and nobody has to list their files. A program starts from one file, and takes
//! in each other file that defines a name which it uses and lacks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mipsc_assemble::{Assembly, DisplayChoice, Options, Outline, Part, Source, is_executable, occurrences, render};
use mipsc_core::explain::reason;
use mipsc_inspect::dap::{configure, strings};
use mipsc_inspect::lsp::Project;
use serde_json::Value;

use crate::files::Files;

struct Summary {
    path: PathBuf,
    includes: Vec<PathBuf>,
    defined: BTreeSet<String>,
    used: BTreeSet<String>,
    has_code: bool,
}

impl Summary {
    fn new(source: Source) -> Summary {
        let Outline { includes, labels, .. } = Outline::new(&source);
        let words = occurrences(&String::from_utf8_lossy(&source.bytes));
        let of = |part| words.iter().filter(move |word| word.part == part);
        Summary {
            path: source.path,
            includes,
            defined: of(Part::Constant).chain(of(Part::Label)).map(|word| word.text.clone()).chain(labels).collect(),
            used: of(Part::Operand).map(|word| word.text.clone()).collect(),
            has_code: of(Part::Operation).any(|word| word.in_macro.is_none() && !word.text.starts_with('.')),
        }
    }

    fn has_main(&self) -> bool {
        self.defined.contains("main")
    }
}

/// A file with all that it includes or needs. Of two files that would do, the earlier is taken.
fn gather<'a>(root: &'a Summary, all: &'a [Summary]) -> Vec<&'a Summary> {
    let mut taken = vec![root];
    loop {
        let is_defined = |name: &str| taken.iter().any(|file| file.defined.contains(name));
        let is_lacking = |name: &String| taken.iter().any(|file| file.used.contains(name)) && !is_defined(name);
        let is_included = |other: &&Summary| taken.iter().any(|file| file.includes.contains(&other.path));
        let is_needed =
            |other: &&Summary| !(other.has_main() && is_defined("main")) && other.defined.iter().any(is_lacking);
        let others = || all.iter().filter(|other| taken.iter().all(|file| file.path != other.path));
        match others().find(is_included).or_else(|| others().find(is_needed)) {
            Some(next) => taken.push(next),
            None => return taken,
        }
    }
}

fn is_source(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    [".s", ".asm", ".mips", ".inc"].iter().any(|extension| name.trim_end_matches(".txt").ends_with(extension))
}

/// The files of the program that `file` is a part of, or else of the project's first program.
fn files_with(file: &Path, files: &Files) -> Vec<PathBuf> {
    if files.read(file).is_ok_and(|bytes| is_executable(&bytes)) {
        return vec![file.to_owned()];
    }
    let sources = files.names().into_iter().filter(|path| is_source(path) || path == file);
    let mut all: Vec<Summary> = sources.filter_map(|path| source(files, path).ok()).map(Summary::new).collect();
    all.retain(|it| is_source(&it.path) || it.has_main());
    all.sort_by_key(|it| it.path != file);
    let mut roots: Vec<&Summary> = all.iter().collect();
    roots.sort_by_key(|it| (all.iter().any(|other| other.includes.contains(&it.path)), !it.has_main(), !it.has_code));
    let programs = || roots.iter().map(|root| gather(root, &all));
    let found = programs().find(|taken| taken.iter().any(|it| it.path == file)).or_else(|| programs().next());
    let Some(taken) = found else { return vec![file.to_owned()] };
    let is_included =
        |it: &Summary| it.path != taken[0].path && taken.iter().any(|other| other.includes.contains(&it.path));
    let mut named: Vec<_> = taken.iter().filter(|it| !is_included(it)).collect();
    // Constants have to come before their uses, and MARS starts at the first instruction.
    named.sort_by_key(|it| it.has_code);
    named.into_iter().map(|it| it.path.clone()).collect()
}

fn source(files: &Files, path: PathBuf) -> Result<Source, String> {
    match files.read(&path) {
        Ok(bytes) => Ok(Source { path, bytes }),
        Err(error) => Err(format!("cannot read {}: {}", path.display(), reason(&error))),
    }
}

/// The settings have the keys of a launch configuration.
pub fn project_of(file: &Path, files: &Files, settings: &Value) -> Result<Project, String> {
    let mut options = Options::default();
    configure(&mut options, settings)?;
    options.settings.viewing.may_be_watched = true;
    let listed: Vec<PathBuf> = strings(&settings["files"]).map(PathBuf::from).collect();
    let mut paths = if listed.is_empty() { files_with(file, files) } else { listed };
    if let Some(handler) = &options.exception_file {
        paths.retain(|path| path != handler);
        paths.insert(0, handler.clone());
    }
    Ok(Project { files: paths, options })
}

/// The error is the whole report.
pub fn assemble(project: &Project, files: &Files) -> Result<Assembly, String> {
    let sources: Result<Vec<Source>, String> = project.files.iter().map(|path| source(files, path.clone())).collect();
    let sources = sources.map_err(|why| format!("error: {why}\n"))?;
    let assembly = mipsc_assemble::assemble(&sources, &project.options, &mut |path| files.read(path))
        .map_err(|found| found.iter().map(|diagnostic| render(diagnostic, false) + "\n").collect::<String>())?;
    match (project.options.display, assembly.program.layout.display) {
        (DisplayChoice::Given(display), None) => {
            Err(format!("error: the display's base, {:#010x}, is not in the program's memory\n", display.base))
        }
        _ => Ok(assembly),
    }
}
