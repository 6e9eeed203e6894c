//! `mipsc.toml`, which tells an editor's two servers which files make one program. No other command reads it.

use std::path::{Path, PathBuf};

use mipsc_assemble::{DIALECT_NAMES, Options, dialect_named};
use mipsc_inspect::lsp::Project;
use serde::Deserialize;

use super::grade::read_text;
use crate::error::{Error, shown};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    files: Vec<PathBuf>,
    dialect: Option<String>,
}

/// Whether two paths lead to one file, which need not exist yet.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    first == second || first.canonicalize().is_ok_and(|first| second.canonicalize().is_ok_and(|second| first == second))
}

/// The program that a file belongs to, by the nearest `mipsc.toml` above it. A file that is not listed stands alone.
pub fn project_of(file: &Path) -> Result<Project, Error> {
    let mut project = Project { files: vec![file.to_owned()], options: Options::default() };
    let mut candidates = file.ancestors().skip(1).map(|folder| (folder, folder.join("mipsc.toml")));
    let Some((folder, path)) = candidates.find(|(_, path)| path.is_file()) else { return Ok(project) };
    let wrong = |why: &str| Error::Usage(format!("{}: {}", shown(&path), why.trim_end()));
    let written: Written = toml::from_str(&read_text(&path)?).map_err(|error| wrong(&error.to_string()))?;
    if let Some(name) = written.dialect {
        project.options.dialect = dialect_named(&name)
            .ok_or_else(|| wrong(&format!("`dialect` must be one of {}", DIALECT_NAMES.join(", "))))?;
    }
    let listed: Vec<PathBuf> = written.files.iter().map(|name| folder.join(name).components().collect()).collect();
    if listed.iter().any(|other| is_same_file(other, file)) {
        project.files = listed;
    }
    Ok(project)
}
