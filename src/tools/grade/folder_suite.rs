//! A folder as a suite: each `NAME.out` is a case, with `NAME.in` as its input.

use std::path::{Path, PathBuf};

use mipsc_assemble::Dialect;

use super::suite::{Case, INPUT_EXTENSIONS, OUTPUT_EXTENSIONS, Suite, Text, has_extension, limited};
use crate::error::{Error, shown};
use crate::load;

pub fn read_suite(folder: &Path, dialect: Dialect) -> Result<Suite, Error> {
    let (files, mut cases) = (load::files_in(folder)?, Vec::new());
    let with = |extensions| files.iter().filter(move |path| has_extension(path, extensions));
    let by_stem = |extensions| with(extensions).rev().map(|path| (path.file_stem(), path)).collect();
    let [inputs, outputs]: [std::collections::HashMap<_, &PathBuf>; 2] =
        [by_stem(&INPUT_EXTENSIONS[..]), by_stem(&OUTPUT_EXTENSIONS[..])];
    if let Some(lone) = with(&INPUT_EXTENSIONS).find(|path| !outputs.contains_key(&path.file_stem())) {
        return Err(Error::Usage(format!("{} has no expected output beside it", shown(lone))));
    }
    for path in with(&OUTPUT_EXTENSIONS) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let input = inputs.get(&path.file_stem()).map_or(Ok(Text::default()), |input| Text::read(input))?;
        cases.push(Case { name, input, output: Some(Text::read(path)?), points: 1.0, ..Case::default() });
    }
    Ok(Suite { options: limited(dialect), cases, ..Suite::default() })
}
