//! The files of a folder or a zip. Nothing is extracted to disk, and a file is read only when it is wanted.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mipsc_assemble::limits;
use walkdir::WalkDir;
use zip::ZipArchive;

use super::names;
use super::spelling::Spelling;
use crate::error::{Error, shown};
use crate::tools::grade::suite::Suite;

/// The most that a zip which was named on the command line, and so may hold a class, may unpack to.
const LARGEST_DOWNLOAD: u64 = 1 << 30;
/// The same for one student's zips together.
pub const LARGEST_SUBMISSION: u64 = 64 << 20;
const MOST_FILES: usize = 200_000;
/// How many zips may lie one inside another in a submission.
const DEEPEST_ZIP: usize = 3;

trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

#[derive(Clone)]
enum Place {
    Disk(PathBuf),
    Zipped { archive: Rc<RefCell<ZipArchive<Box<dyn Seekable>>>>, index: usize, size: u64 },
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
            Place::Disk(path) => File::open(path)?.take(limit + 1).read_to_end(&mut bytes),
            Place::Zipped { archive, index, size } => {
                archive.borrow_mut().by_index(*index)?.take(limit.min(*size) + 1).read_to_end(&mut bytes)
            }
        }?;
        match self.place {
            Place::Zipped { size, .. } if bytes.len() as u64 > size => {
                Err(io::Error::other("it is larger than its zip says"))
            }
            _ => Ok(bytes),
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

/// The entries of a zip, whose sizes are taken from `room`. Only the zip's index is read.
fn of_archive(reader: Box<dyn Seekable>, room: &mut u64, limit: u64) -> Result<Vec<Entry>, String> {
    let damaged = |error: zip::result::ZipError| format!("cannot be read as a zip: {error}");
    let archive = Rc::new(RefCell::new(ZipArchive::new(reader).map_err(damaged)?));
    let (index, mut entries) = (archive.borrow().metadata(), Vec::new());
    if index.len() > MOST_FILES {
        return Err(format!("has more than {MOST_FILES} files"));
    }
    let files = (0..index.len()).map(|number| index.entry(number)).collect::<Result<Vec<_>, _>>().map_err(damaged)?;
    let spelling = Spelling::of(files.iter().map(|file| file.name_raw()));
    for (number, file) in files.iter().enumerate() {
        // Many programs write UTF-8 without saying so, and some write Windows's separators.
        let is_utf8 = str::from_utf8(file.name_raw()).is_ok();
        let name = match is_utf8 || spelling.suits_a_zip() {
            true => spelling.decode(file.name_raw()),
            false => file.name().map_err(damaged)?.into_owned(),
        };
        // If the guess at the encoding is wrong, what looks like a backslash may be half of a character.
        let separators: &[char] = if is_utf8 || !name.contains('/') { &['/', '\\'] } else { &['/'] };
        let parts: Vec<&str> = name.split(separators).filter(|part| !matches!(*part, "" | ".")).collect();
        let has_root = name.starts_with(['/', '\\'])
            || parts.first().is_some_and(|first| first.len() == 2 && first.ends_with(':'));
        if parts.contains(&"..") || (has_root && !parts.is_empty()) {
            return Err(format!("is refused, because {name:?} would lie outside its folder"));
        }
        *room = room.checked_sub(file.size()).ok_or_else(|| format!("unpacks to more than {} MiB", limit >> 20))?;
        let kept = match parts.iter().position(|part| names::is_clutter(part)) {
            Some(at) if parts[at] == names::REPOSITORY => parts[..=at].join("/"),
            None if name.ends_with(separators) && !parts.is_empty() => parts.join("/") + "/",
            None if file.is_file() && !parts.is_empty() => parts.join("/"),
            _ => continue,
        };
        let place = Place::Zipped { archive: Rc::clone(&archive), index: number, size: file.size() };
        entries.push(Entry { path: kept, prefix: PathBuf::new(), place });
    }
    Ok(tidied(entries))
}

pub fn of_zip(path: &Path) -> Result<Vec<Entry>, Error> {
    let file = File::open(path).map_err(|error| Error::Unreadable(path.to_owned(), error))?;
    let entries = of_archive(Box::new(BufReader::new(file)), &mut { LARGEST_DOWNLOAD }, LARGEST_DOWNLOAD);
    let entries = entries.map_err(|why| Error::Usage(format!("{} {why}", shown(path))))?;
    Ok(entries.into_iter().map(|entry| Entry { prefix: path.to_owned(), ..entry }).collect())
}

/// One student's files, with each zip among them replaced by a folder of the same name.
pub fn unpacked(mut entries: Vec<Entry>) -> Result<Vec<Entry>, Error> {
    entries.iter().try_for_each(Entry::check_folder)?;
    let too_large = || format!("unpacks to more than {} MiB", LARGEST_SUBMISSION >> 20);
    let zipped_size = |entry: &Entry| if let Place::Zipped { size, .. } = entry.place { size } else { 0 };
    let wanted = entries.iter().filter(|entry| names::is_source(&entry.path) || names::is_zip(&entry.path));
    let mut room = LARGEST_SUBMISSION
        .checked_sub(wanted.map(zipped_size).sum())
        .ok_or_else(|| Error::Usage(format!("the submission {}", too_large())))?;
    // A zip beside the sources is usually an older copy, and need not be readable.
    let has_sources = entries.iter().any(|entry| names::is_source(&entry.path));
    for _ in 0..DEEPEST_ZIP {
        let zips: Vec<Entry> = entries.extract_if(.., |entry| names::is_zip(&entry.path)).collect();
        for zip in zips {
            let inner = zip.read(LARGEST_SUBMISSION).map_err(|error| Error::Unreadable(zip.full_path(), error));
            let inner = inner.and_then(|bytes| {
                let listed = match bytes.len() as u64 {
                    ..=LARGEST_SUBMISSION => of_archive(Box::new(Cursor::new(bytes)), &mut room, LARGEST_SUBMISSION),
                    _ => Err(too_large()),
                };
                listed.map_err(|why| Error::Usage(format!("{} {why}", shown(&zip.full_path()))))
            });
            let place = |entry: Entry| Entry {
                path: format!("{}/{}", zip.path, entry.path),
                prefix: zip.prefix.clone(),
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
