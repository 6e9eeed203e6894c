//! The files that a sweep's runs wrote. They reach the disk only at the end, so that no run sees another's.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::files;
use crate::tools::sandbox::Change;

const MOST_BYTES: usize = 1 << 30;

#[derive(Default)]
pub struct Written {
    changes: BTreeMap<PathBuf, Change>,
    size: usize,
    /// A file that more than one run wrote anew, so that only the last one's is left.
    pub overwritten: Option<PathBuf>,
}

fn size_of(change: &Change) -> usize {
    match change {
        Change::Replaced(bytes) | Change::Appended(bytes) => bytes.len(),
        Change::Removed => 0,
    }
}

/// Changes a file's contents and nothing else, as the program would have: it keeps its links, its owner and its
/// permissions. It grows first, so that a full disk leaves it as it was.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = std::fs::File::options().write(true).open(path)?;
    let old_size = file.seek(io::SeekFrom::End(0))?;
    let (start, rest) = bytes.split_at(bytes.len().min(old_size as usize));
    file.write_all(rest).inspect_err(|_| _ = file.set_len(old_size))?;
    file.rewind()?;
    file.write_all(start)?;
    file.set_len(bytes.len() as u64)
}

impl Written {
    /// Adds the changes of the run after those so far.
    pub fn add(&mut self, changes: Vec<(PathBuf, Change)>) -> Result<(), Error> {
        for (path, change) in changes {
            self.size += size_of(&change);
            match self.changes.entry(path) {
                Entry::Vacant(entry) => drop(entry.insert(change)),
                Entry::Occupied(mut entry) => match (entry.get_mut(), change) {
                    (Change::Replaced(bytes) | Change::Appended(bytes), Change::Appended(more)) => bytes.extend(more),
                    (removed @ Change::Removed, Change::Appended(bytes)) => *removed = Change::Replaced(bytes),
                    (_, change) => {
                        let lost = size_of(&entry.insert(change));
                        self.size -= lost;
                        self.overwritten = self.overwritten.take().or_else(|| (lost > 0).then(|| entry.key().clone()));
                    }
                },
            }
        }
        match self.size {
            ..=MOST_BYTES => Ok(()),
            _ => Err(Error::Usage(format!(
                "the runs wrote more than {} MiB of files; use `--keep-files`",
                MOST_BYTES >> 20
            ))),
        }
    }

    /// Leaves the real files as the runs would have, had they taken turns.
    pub fn save(self) -> Result<(), Error> {
        for (path, change) in self.changes {
            let unwritable = |error| Error::Unwritable(path.clone(), error);
            match change {
                Change::Replaced(bytes) if path.exists() => overwrite(&path, &bytes).map_err(unwritable)?,
                Change::Replaced(bytes) => files::replace(&path, &bytes)?,
                Change::Appended(bytes) => {
                    let file = std::fs::File::options().append(true).create(true).open(&path);
                    file.and_then(|mut file| file.write_all(&bytes)).map_err(unwritable)?
                }
                Change::Removed if path.exists() => std::fs::remove_file(&path).map_err(unwritable)?,
                Change::Removed => {}
            }
        }
        Ok(())
    }

    /// Saves one run's files in a folder of their own, each at its path from the working folder.
    pub fn save_apart(folder: &Path, changes: Vec<(PathBuf, Change)>) -> Result<(), Error> {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        for (path, change) in changes {
            let (Change::Replaced(bytes) | Change::Appended(bytes)) = change else { continue };
            let parts = path.strip_prefix(&here).unwrap_or(&path).components();
            let copy =
                folder.join(parts.filter(|part| matches!(part, std::path::Component::Normal(_))).collect::<PathBuf>());
            std::fs::create_dir_all(crate::load::folder_of(&copy))
                .map_err(|error| Error::Unwritable(copy.clone(), error))?;
            files::replace(&copy, &bytes)?;
        }
        Ok(())
    }
}
