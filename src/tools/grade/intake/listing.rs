//! The files of a folder or an archive.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use mipsc_assemble::limits;
use walkdir::WalkDir;

use super::archive::{self, MOST_FILES, Member, Room, Seekable};
use super::names;
use super::spelling::Spelling;
use crate::error::{Error, shown};
use crate::tools::grade::suite::Suite;

/// The most that an archive which was named on the command line, and so may hold a class, may unpack to.
const LARGEST_DOWNLOAD: u64 = 1 << 30;
/// The same for one student's archives together.
pub const LARGEST_SUBMISSION: u64 = 64 << 20;
/// How many archives may lie one inside another in a submission.
const DEEPEST_ARCHIVE: usize = 3;

#[derive(Clone)]
enum Place {
    Disk(PathBuf),
    Packed(Member),
}

#[derive(Clone)]
pub struct Entry {
    /// Where it is in its submission or download, with `/` between the parts. That of an empty folder ends in one.
    pub path: String,
    /// What messages put before that.
    pub prefix: PathBuf,
    place: Place,
}

impl Entry {
    /// The same file, at `path` in a student's own submission.
    pub fn moved_to(&self, path: &str) -> Entry {
        let path = if path.is_empty() && self.is_folder() { "/" } else { path };
        Entry { path: path.to_owned(), prefix: PathBuf::new(), place: self.place.clone() }
    }

    pub fn full_path(&self) -> PathBuf {
        self.prefix.join(&self.path)
    }

    pub fn is_folder(&self) -> bool {
        self.path.ends_with('/')
    }

    pub fn is_private(&self, suite: &Suite) -> bool {
        matches!(&self.place, Place::Disk(path) if path.canonicalize().is_ok_and(|real| suite.private.contains(&real)))
    }

    /// Fails if this is a folder that only seems to be empty, because it cannot be read.
    fn check_folder(&self) -> Result<(), Error> {
        match &self.place {
            Place::Disk(path) if self.is_folder() => {
                path.read_dir().map(drop).map_err(|error| Error::Unreadable(path.clone(), error))
            }
            _ => Ok(()),
        }
    }

    /// How many folders it lies in.
    pub fn depth(&self) -> usize {
        self.path.matches('/').count()
    }

    pub fn read_source(&self) -> io::Result<Vec<u8>> {
        self.read(limits::SOURCE_BYTES as u64)
    }

    /// Reads at most one byte more than `limit`, so that the caller can tell that there was more.
    pub fn read(&self, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match &self.place {
            Place::Disk(path) => File::open(path)?.take(limit + 1).read_to_end(&mut bytes).map(|_| bytes),
            Place::Packed(member) => member.read(limit),
        }
    }
}

/// Sorts the entries, and leaves one for a folder only if nothing else shows that it is there.
fn tidied(mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.sort_by(|first, second| first.path.cmp(&second.path));
    entries.reverse();
    entries.dedup_by(|earlier, later| {
        earlier.path == later.path || earlier.is_folder() && later.path.starts_with(&earlier.path)
    });
    entries.reverse();
    entries
}

/// Links are left out, because one could make the suite's own files, or another student's, part of a submission.
/// A repository keeps its `.git` as an entry, which marks it as one.
pub fn of_folder(folder: &Path) -> Result<Vec<Entry>, Error> {
    let mut found = Vec::new();
    let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
    while let Some(item) = walk.next() {
        let item = match item {
            Ok(item) => item,
            Err(error) if error.depth() == 0 => return Err(Error::Unreadable(folder.to_owned(), error.into())),
            // This folder has its entry already, and `unpacked` will find that it cannot be read.
            Err(_) => continue,
        };
        let name = item.file_name().to_string_lossy();
        let is_clutter = names::is_clutter(&name);
        if is_clutter && item.file_type().is_dir() {
            walk.skip_current_dir();
        }
        if name == names::REPOSITORY || !(is_clutter || item.path_is_symlink()) {
            let is_folder = item.file_type().is_dir() && !is_clutter;
            found
                .extend((is_clutter || is_folder || item.file_type().is_file()).then(|| (item.into_path(), is_folder)));
        }
        if found.len() > MOST_FILES {
            return Err(Error::Usage(format!("{} has more than {MOST_FILES} files", shown(folder))));
        }
    }
    let spelling = Spelling::of(found.iter().filter_map(|(path, _)| Some(path.file_name()?.as_encoded_bytes())));
    let entry = |(path, is_folder): (PathBuf, bool)| {
        let parts =
            path.strip_prefix(folder).unwrap_or(&path).iter().map(|part| spelling.decode(part.as_encoded_bytes()));
        let name = parts.chain(is_folder.then(String::new)).collect::<Vec<_>>().join("/");
        Entry { path: name, prefix: folder.to_owned(), place: Place::Disk(path) }
    };
    Ok(tidied(found.into_iter().map(entry).collect()))
}

/// Files of one folder that were named one by one.
pub fn of_files(paths: &[PathBuf]) -> Vec<Entry> {
    let entry = |path: &PathBuf| Entry {
        path: names::file_name(&names::text(path)).to_owned(),
        prefix: path.parent().unwrap_or(path).to_owned(),
        place: Place::Disk(path.clone()),
    };
    tidied(paths.iter().map(entry).collect())
}

/// The entries of the archive that messages call `path`.
fn open(path: &Path, reader: Box<dyn Seekable>, room: &mut Room) -> Result<Vec<Entry>, Error> {
    let members = archive::members(&names::text(path), reader, room)
        .map_err(|why| Error::Usage(format!("{} {why}", shown(path))))?;
    let entry = |(name, member)| Entry { path: name, prefix: path.to_owned(), place: Place::Packed(member) };
    Ok(tidied(members.into_iter().map(entry).collect()))
}

pub fn of_archive(path: &Path) -> Result<Vec<Entry>, Error> {
    let file = File::open(path).map_err(|error| Error::Unreadable(path.to_owned(), error))?;
    open(path, Box::new(BufReader::new(file)), &mut Room::new(LARGEST_DOWNLOAD))
}

/// One student's files, with each archive among them replaced by a folder of the same name.
pub fn unpacked(mut entries: Vec<Entry>) -> Result<Vec<Entry>, Error> {
    entries.iter().try_for_each(Entry::check_folder)?;
    let packed_size = |entry: &Entry| if let Place::Packed(member) = &entry.place { member.size() } else { 0 };
    let wanted = entries.iter().filter(|entry| names::is_source(&entry.path) || names::is_archive(&entry.path));
    let mut room = Room::new(LARGEST_SUBMISSION);
    room.take(wanted.map(packed_size).sum()).map_err(|why| Error::Usage(format!("the submission {why}")))?;
    // An archive beside the sources is usually an older copy, and need not be readable.
    let has_sources = entries.iter().any(|entry| names::is_source(&entry.path));
    for _ in 0..DEEPEST_ARCHIVE {
        let archives: Vec<Entry> = entries.extract_if(.., |entry| names::is_archive(&entry.path)).collect();
        for outer in archives {
            let path = outer.full_path();
            let bytes = outer.read(LARGEST_SUBMISSION).map_err(|error| Error::Unreadable(path.clone(), error));
            let inner = bytes.and_then(|bytes| {
                let fits = Room::new(LARGEST_SUBMISSION).take(bytes.len() as u64);
                fits.map_err(|why| Error::Usage(format!("{} {why}", shown(&path))))?;
                open(&path, Box::new(Cursor::new(bytes)), &mut room)
            });
            let place = |entry: Entry| Entry {
                path: format!("{}/{}", outer.path, entry.path),
                prefix: outer.prefix.clone(),
                ..entry
            };
            match inner {
                Ok(inner) => entries.extend(inner.into_iter().map(place)),
                Err(_) if has_sources => {}
                Err(error) => return Err(error),
            }
        }
    }
    entries.retain(|entry| !entry.is_folder() && names::file_name(&entry.path) != names::REPOSITORY);
    Ok(entries)
}
