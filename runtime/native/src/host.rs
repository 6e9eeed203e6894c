//! This computer as a machine's [`Host`].

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, IsTerminal};
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use mipsc_core::host::{FileSystem, Host, JournalledHost, Key, OpenFile, Stream};
use mipsc_core::memory::AddressSpace;
use mipsc_core::play::Pace;
use mipsc_core::program::Settings;
use mipsc_core::stop::Stop;

use crate::file_system::SystemFiles;
use crate::keyboard::Keyboard;
use crate::os::{self, Mapping, check_interruption};
use crate::system_file::SystemFile;

/// The moment from which the times of pictures and of slices are counted.
pub(crate) static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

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
pub(crate) fn patiently<T>(mut call: impl FnMut() -> io::Result<T>) -> Result<io::Result<T>, Stop> {
    loop {
        match call() {
            Err(error) if os::is_interrupted(&error) => check_interruption()?,
            result => return Ok(result),
        }
    }
}

pub(crate) fn write_all(
    mut bytes: &[u8],
    mut write: impl FnMut(&[u8]) -> io::Result<usize>,
) -> Result<io::Result<()>, Stop> {
    while !bytes.is_empty() {
        match patiently(|| write(bytes))? {
            Ok(0) => return Ok(Err(ErrorKind::WriteZero.into())),
            Ok(count) => bytes = &bytes[count..],
            Err(error) => return Ok(Err(error)),
        }
    }
    Ok(Ok(()))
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
        if let Some(rest) = self.pace.borrow_mut().note_fruitless_poll(|| EPOCH.elapsed()) {
            std::thread::sleep(rest);
        }
    }

    fn end_slice(&self, least_time: Duration, is_idle: bool) -> Result<(), Stop> {
        let end = self.pace.borrow_mut().end_of_slice(least_time, is_idle, EPOCH.elapsed());
        sleep_until(*EPOCH + end, check_interruption)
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

    fn input_file(&self) -> Option<Box<dyn OpenFile>> {
        Some(Box::new(SystemFile::new(os::standard_input().ok()?).ok()?))
    }

    fn files(&self) -> &dyn FileSystem {
        &SystemFiles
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
