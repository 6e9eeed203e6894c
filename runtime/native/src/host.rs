//! This computer as a machine's [`Host`].

use std::cell::RefCell;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use bstr::ByteSlice;
use mipsc_core::host::{Host, JournalledHost, Key, OpenFile, OpenMode, Stream};
use mipsc_core::memory::AddressSpace;
use mipsc_core::program::{FileAccess, Settings};
use mipsc_core::stop::Stop;

use crate::confine;
use crate::keyboard::Keyboard;
use crate::os::{self, Mapping, check_interruption};
use crate::pace::Pace;

/// The most that one read takes from a pipe or a device.
const LARGEST_PIECE: usize = 1 << 20;

/// A host on this process's own streams.
pub fn standard(settings: &Settings) -> JournalledHost {
    JournalledHost::standard(Rc::new(System::default()), settings)
}

/// A host that supplies `input` and keeps what is written.
pub fn captured(settings: &Settings, input: Vec<u8>) -> JournalledHost {
    JournalledHost::captured(Rc::new(System::default()), settings, input)
}

/// A host that gives the answers in another run's journal, and has no effect on anything.
pub fn replaying(settings: &Settings, record: Vec<u8>) -> JournalledHost {
    JournalledHost::replaying(Rc::new(System::default()), settings, record)
}

/// Makes a call that may wait. If a signal ends the wait, it tries again, unless the run has to stop.
fn patiently<T>(mut call: impl FnMut() -> io::Result<T>) -> Result<io::Result<T>, Stop> {
    loop {
        match call() {
            Err(error) if os::is_interrupted(&error) => check_interruption()?,
            result => return Ok(result),
        }
    }
}

fn write_all(mut bytes: &[u8], mut write: impl FnMut(&[u8]) -> io::Result<usize>) -> Result<io::Result<()>, Stop> {
    while !bytes.is_empty() {
        match patiently(|| write(bytes))? {
            Ok(0) => return Ok(Err(ErrorKind::WriteZero.into())),
            Ok(count) => bytes = &bytes[count..],
            Err(error) => return Ok(Err(error)),
        }
    }
    Ok(Ok(()))
}

/// The path of a file that a program names. Under `--files` it is relative to that folder.
fn path_of(access: &FileAccess, name: &[u8]) -> std::path::PathBuf {
    match access {
        FileAccess::Within(folder) => folder.join(name.to_path_lossy()),
        _ => name.to_path_lossy().into_owned(),
    }
}

/// The real path of a file that a program names, if `access` allows it.
pub fn allowed_path(access: &FileAccess, name: &[u8]) -> Option<std::path::PathBuf> {
    confine::allowed(access, &path_of(access, name)).ok().map(|(path, _)| path)
}

/// Sleeps until `end`, or until `check` fails.
pub fn sleep_until(end: Instant, check: impl Fn() -> Result<(), Stop>) -> Result<(), Stop> {
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        check()?;
        std::thread::sleep(left.min(os::POLLING_INTERVAL));
    }
    Ok(())
}

#[derive(Default)]
pub struct System {
    pub(crate) keyboard: RefCell<Keyboard>,
    pace: RefCell<Pace>,
}

impl Host for System {
    fn read_input(&self, bytes: &mut [u8]) -> Result<usize, Stop> {
        self.keyboard.borrow_mut().release();
        Ok(patiently(|| os::read_input(bytes))?.unwrap_or(0))
    }

    fn poll_key(&self) -> Key {
        self.keyboard.borrow_mut().poll()
    }

    fn note_fruitless_poll(&self) {
        self.pace.borrow_mut().note_fruitless_poll();
    }

    fn end_slice(&self, least_time: Duration, is_idle: bool) -> Result<(), Stop> {
        sleep_until(self.pace.borrow_mut().end_of_slice(least_time, is_idle), check_interruption)
    }

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop> {
        write_all(bytes, |bytes| os::write_stream(stream, bytes))?.map_err(|error| match error.kind() {
            ErrorKind::BrokenPipe => Stop::PipeClosed,
            _ => Stop::OutputFailed(error.to_string()),
        })
    }

    fn is_terminal(&self, stream: Stream) -> bool {
        match stream {
            Stream::Output => io::stdout().is_terminal(),
            Stream::Errors => io::stderr().is_terminal(),
        }
    }

    fn open(&self, access: &FileAccess, name: &[u8], mode: OpenMode) -> Result<Option<Box<dyn OpenFile>>, Stop> {
        let path = path_of(access, name);
        let Ok(file) = patiently(|| confine::open(access, &path, mode))? else { return Ok(None) };
        let kind = file.metadata().map(|metadata| metadata.file_type()).ok();
        if kind.is_some_and(|kind| kind.is_dir()) {
            return Ok(None);
        }
        Ok(Some(Box::new(SystemFile { file, is_regular: kind.is_some_and(|kind| kind.is_file()) })))
    }

    fn rename(&self, access: &FileAccess, old: &[u8], new: Option<&[u8]>) -> bool {
        confine::rename(access, &path_of(access, old), new.map(|new| path_of(access, new)).as_deref()).is_ok()
    }

    fn clock(&self) -> i64 {
        SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
    }

    fn entropy(&self) -> u64 {
        RandomState::new().hash_one(Instant::now())
    }

    fn sleep(&self, milliseconds: u32) -> Result<(), Stop> {
        sleep_until(Instant::now() + Duration::from_millis(milliseconds.into()), check_interruption)
    }

    fn check_interruption(&self) -> Result<(), Stop> {
        check_interruption()
    }

    fn reserve(&self, size: u64) -> io::Result<Box<dyn AddressSpace>> {
        Ok(Box::new(Mapping::reserve(size as usize)?))
    }
}

struct SystemFile {
    file: File,
    is_regular: bool,
}

impl OpenFile for SystemFile {
    /// A pipe or a terminal gives what it has ready, because its other end may be waiting for a reply.
    fn read(&mut self, size: usize) -> Result<Option<Vec<u8>>, Stop> {
        if self.is_regular {
            let mut bytes = Vec::new();
            return Ok((&self.file).take(size as u64).read_to_end(&mut bytes).ok().map(|_| bytes));
        }
        let mut bytes = vec![0; size.min(LARGEST_PIECE)];
        let Ok(count) = patiently(|| self.file.read(&mut bytes))? else { return Ok(None) };
        bytes.truncate(count);
        Ok(Some(bytes))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<bool, Stop> {
        Ok(write_all(bytes, |bytes| self.file.write(bytes))?.is_ok())
    }

    fn seek(&mut self, to: io::SeekFrom) -> Option<u64> {
        io::Seek::seek(&mut self.file, to).ok()
    }
}
