//! The files of a folder or a zip. Nothing is extracted to disk, and a file is read only when it is wanted.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mipsc_assemble::limits;
use mipsc_core::explain::reason;
use walkdir::WalkDir;
use zip::ZipArchive;

use super::names;
use crate::error::shown;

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
    /// Where it is in its submission or download, with `/` between the parts.
    pub path: String,
    /// What messages put before that.
    pub prefix: PathBuf,
    place: Place,
}

impl Entry {
    /// The same file, at `path` in a student's own submission.
    pub fn moved_to(&self, path: &str) -> Entry {
        Entry { path: path.to_owned(), prefix: PathBuf::new(), place: self.place.clone() }
    }

    pub fn full_path(&self) -> PathBuf {
        self.prefix.join(&self.path)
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

/// Links are left out, because one could make the suite's own files, or another student's, part of a submission.
/// A repository keeps its `.git` as an entry, which marks it as one.
pub fn of_folder(folder: &Path) -> Result<Vec<Entry>, String> {
    let (mut entries, mut walk) = (Vec::new(), WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter());
    while let Some(found) = walk.next() {
        let found = match found {
            Ok(found) => found,
            Err(error) if error.depth() == 0 => {
                return Err(format!("cannot read {}: {}", shown(folder), reason(&error.into())));
            }
            // The student whose folder this is will be reported as having no files.
            Err(_) => continue,
        };
        let name = found.file_name().to_string_lossy();
        let is_clutter = names::is_clutter(&name);
        if is_clutter && found.file_type().is_dir() {
            walk.skip_current_dir();
        }
        if name == names::REPOSITORY || (found.file_type().is_file() && !is_clutter) {
            let parts =
                found.path().strip_prefix(folder).unwrap_or(found.path()).iter().map(|part| part.to_string_lossy());
            let path = parts.collect::<Vec<_>>().join("/");
            entries.push(Entry { path, prefix: folder.to_owned(), place: Place::Disk(found.into_path()) });
        }
        if entries.len() > MOST_FILES {
            return Err(format!("{} has more than {MOST_FILES} files", shown(folder)));
        }
    }
    Ok(entries)
}

/// The entries of a zip, whose sizes are taken from `room`. Only the zip's index is read.
fn of_archive(reader: Box<dyn Seekable>, room: &mut u64, limit: u64) -> Result<Vec<Entry>, String> {
    let damaged = |error: zip::result::ZipError| format!("cannot be read as a zip: {error}");
    let archive = Rc::new(RefCell::new(ZipArchive::new(reader).map_err(damaged)?));
    let (index, mut entries) = (archive.borrow().metadata(), Vec::new());
    if index.len() > MOST_FILES {
        return Err(format!("has more than {MOST_FILES} files"));
    }
    for number in 0..index.len() {
        let file = index.entry(number).map_err(damaged)?;
        // Many programs write UTF-8 without saying so, and some write Windows's separators.
        let name = std::str::from_utf8(file.name_raw()).map(Into::into).or_else(|_| file.name()).map_err(damaged)?;
        let parts: Vec<&str> = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        let has_root = name.starts_with(['/', '\\'])
            || parts.first().is_some_and(|first| first.len() == 2 && first.ends_with(':'));
        if parts.contains(&"..") || (has_root && !parts.is_empty()) {
            return Err(format!("is refused, because {name:?} would lie outside its folder"));
        }
        *room = room.checked_sub(file.size()).ok_or_else(|| format!("unpacks to more than {} MiB", limit >> 20))?;
        let kept = match parts.iter().position(|part| names::is_clutter(part)) {
            Some(at) if parts[at] == names::REPOSITORY => &parts[..=at],
            None if file.is_file() && !name.ends_with('\\') => &parts[..],
            _ => continue,
        };
        let place = Place::Zipped { archive: Rc::clone(&archive), index: number, size: file.size() };
        entries.push(Entry { path: kept.join("/"), prefix: PathBuf::new(), place });
    }
    entries.sort_by(|first, second| first.path.cmp(&second.path));
    entries.dedup_by(|second, first| first.path == second.path);
    Ok(entries)
}

pub fn of_zip(path: &Path) -> Result<Vec<Entry>, String> {
    let file = File::open(path).map_err(|error| format!("cannot read {}: {}", shown(path), reason(&error)))?;
    let entries = of_archive(Box::new(BufReader::new(file)), &mut { LARGEST_DOWNLOAD }, LARGEST_DOWNLOAD);
    let entries = entries.map_err(|why| format!("{} {why}", shown(path)))?;
    Ok(entries.into_iter().map(|entry| Entry { prefix: path.to_owned(), ..entry }).collect())
}

/// One student's files, with each zip among them replaced by a folder of the same name.
pub fn unpacked(mut entries: Vec<Entry>) -> Result<Vec<Entry>, String> {
    let too_large = || format!("unpacks to more than {} MiB", LARGEST_SUBMISSION >> 20);
    let zipped_size = |entry: &Entry| if let Place::Zipped { size, .. } = entry.place { size } else { 0 };
    let wanted = entries.iter().filter(|entry| names::is_source(&entry.path) || names::is_zip(&entry.path));
    let mut room = LARGEST_SUBMISSION
        .checked_sub(wanted.map(zipped_size).sum())
        .ok_or_else(|| format!("the submission {}", too_large()))?;
    // A zip beside the sources is usually an older copy, and need not be readable.
    let has_sources = entries.iter().any(|entry| names::is_source(&entry.path));
    for _ in 0..DEEPEST_ZIP {
        let zips: Vec<Entry> = entries.extract_if(.., |entry| names::is_zip(&entry.path)).collect();
        for zip in zips {
            let inner = zip.read(LARGEST_SUBMISSION).map_err(|error| format!("cannot be read: {}", reason(&error)));
            let inner = inner.and_then(|bytes| match bytes.len() as u64 {
                ..=LARGEST_SUBMISSION => of_archive(Box::new(Cursor::new(bytes)), &mut room, LARGEST_SUBMISSION),
                _ => Err(too_large()),
            });
            let place = |entry: Entry| Entry {
                path: format!("{}/{}", zip.path, entry.path),
                prefix: zip.prefix.clone(),
                ..entry
            };
            match inner {
                Ok(inner) => entries.extend(inner.into_iter().map(place)),
                Err(_) if has_sources => {}
                Err(why) => return Err(format!("{} {why}", shown(&zip.full_path()))),
            }
        }
    }
    entries.retain(|entry| names::file_name(&entry.path) != names::REPOSITORY);
    Ok(entries)
}
