//! The members of a zip or a tar, which may be compressed. Nothing is extracted to disk.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::rc::Rc;

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::names;
use super::spelling::Spelling;

pub const MOST_FILES: usize = 200_000;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// What a tar's header for one member may take, with a long name.
const LARGEST_HEADER: u64 = 4096;

pub trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

/// One file of an archive.
#[derive(Clone)]
pub enum Member {
    /// It is read only when it is wanted.
    Zipped { archive: Rc<RefCell<ZipArchive<Box<dyn Seekable>>>>, index: usize, size: u64 },
    /// A tar has no index, so it is read whole.
    Held(Rc<Vec<u8>>),
}

impl Member {
    pub fn size(&self) -> u64 {
        match self {
            Member::Zipped { size, .. } => *size,
            Member::Held(bytes) => bytes.len() as u64,
        }
    }

    /// Reads at most one byte more than `limit`.
    pub fn read(&self, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match self {
            Member::Zipped { archive, index, size } => {
                archive.borrow_mut().by_index(*index)?.take(limit.min(*size) + 1).read_to_end(&mut bytes)
            }
            Member::Held(held) => held.take(limit + 1).read_to_end(&mut bytes),
        }?;
        if bytes.len() as u64 > self.size() {
            Err(io::Error::other("it is larger than its zip says"))
        } else {
            Ok(bytes)
        }
    }
}

/// How much more some archives may unpack to.
pub struct Room {
    limit: u64,
    left: u64,
}

impl Room {
    pub fn new(limit: u64) -> Room {
        Room { limit, left: limit }
    }

    pub fn take(&mut self, size: u64) -> Result<(), String> {
        self.left =
            self.left.checked_sub(size).ok_or_else(|| format!("unpacks to more than {} MiB", self.limit >> 20))?;
        Ok(())
    }
}

/// The path that a member is listed under, unless it is clutter or a link.
fn listed_path(name: &str, separators: &[char], is_file: bool) -> Result<Option<String>, String> {
    let parts: Vec<&str> = name.split(separators).filter(|part| !matches!(*part, "" | ".")).collect();
    let has_root =
        name.starts_with(['/', '\\']) || parts.first().is_some_and(|first| first.len() == 2 && first.ends_with(':'));
    if parts.contains(&"..") || (has_root && !parts.is_empty()) {
        return Err(format!("is refused, because {name:?} would lie outside its folder"));
    }
    Ok(match parts.iter().position(|part| names::is_clutter(part)) {
        Some(at) if parts[at] == names::REPOSITORY => Some(parts[..=at].join("/")),
        // A folder that holds only clutter is still there.
        Some(at) => (at > 0).then(|| parts[..at].join("/") + "/"),
        None if parts.is_empty() => None,
        None if name.ends_with(separators) => Some(parts.join("/") + "/"),
        None => is_file.then(|| parts.join("/")),
    })
}

/// Only the zip's index is read.
fn of_zip(reader: Box<dyn Seekable>, room: &mut Room) -> Result<Vec<(String, Member)>, String> {
    let damaged = |error: zip::result::ZipError| format!("cannot be read as a zip: {error}");
    let archive = Rc::new(RefCell::new(ZipArchive::new(reader).map_err(damaged)?));
    let index = archive.borrow().metadata();
    if index.len() > MOST_FILES {
        return Err(format!("has more than {MOST_FILES} files"));
    }
    let files = (0..index.len()).map(|number| index.entry(number)).collect::<Result<Vec<_>, _>>().map_err(damaged)?;
    let spelling = Spelling::of(files.iter().map(|file| file.name_raw()));
    let mut members = Vec::new();
    for (number, file) in files.iter().enumerate() {
        // Many programs write UTF-8 without saying so, and some write Windows's separators.
        let is_utf8 = str::from_utf8(file.name_raw()).is_ok();
        let name = match is_utf8 || spelling.suits_a_zip() {
            true => spelling.decode(file.name_raw()),
            false => file.name().map_err(damaged)?.into_owned(),
        };
        // If the guess at the encoding is wrong, what looks like a backslash may be half of a character.
        let separators: &[char] = if is_utf8 || !name.contains('/') { &['/', '\\'] } else { &['/'] };
        let path = listed_path(&name, separators, file.is_file())?;
        room.take(file.size())?;
        members.extend(
            path.map(|path| (path, Member::Zipped { archive: Rc::clone(&archive), index: number, size: file.size() })),
        );
    }
    Ok(members)
}

fn of_tar(reader: Box<dyn Seekable>, room: &mut Room) -> Result<Vec<(String, Member)>, String> {
    let damaged = |error: io::Error| format!("cannot be read as a tar: {error}");
    let mut reader = BufReader::new(reader);
    // A browser may take the compression off a download and leave its name alone.
    let is_compressed = reader.fill_buf().map_err(damaged)?.starts_with(&GZIP_MAGIC);
    let reader: Box<dyn Read> = if is_compressed { Box::new(MultiGzDecoder::new(reader)) } else { Box::new(reader) };
    // The library reads a long name into memory, however long it claims to be.
    let mut archive = tar::Archive::new(reader.take(2 * room.left + 1000 * LARGEST_HEADER));
    let mut found = Vec::new();
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        room.take(entry.size())?;
        if found.len() == MOST_FILES {
            return Err(format!("has more than {MOST_FILES} files"));
        }
        let kind = entry.header().entry_type();
        let name = [&entry.path_bytes()[..], if kind.is_dir() { b"/" } else { b"" }].concat();
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).map_err(damaged)?;
        found.push((name, kind.is_file(), bytes));
    }
    let spelling = Spelling::of(found.iter().map(|(name, ..)| &name[..]));
    let member = |(name, is_file, bytes): (Vec<u8>, _, _)| {
        let path = listed_path(&spelling.decode(&name), &['/'], is_file).transpose()?;
        Some(path.map(|path| (path, Member::Held(Rc::new(bytes)))))
    };
    found.into_iter().filter_map(member).collect()
}

/// The members of the archive called `name`, each with its path. Their sizes are taken from `room`.
pub fn members(name: &str, reader: Box<dyn Seekable>, room: &mut Room) -> Result<Vec<(String, Member)>, String> {
    if name.to_lowercase().ends_with(".zip") { of_zip(reader, room) } else { of_tar(reader, room) }
}
