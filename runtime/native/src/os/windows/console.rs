//! The standard streams. Bytes pass unchanged through pipes and files, while the console takes and gives UTF-8.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::mem::ManuallyDrop;
use std::os::windows::io::{AsRawHandle, FromRawHandle, RawHandle};
use std::ptr::null;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use mipsc_core::host::Stream;
use windows_sys::Win32::System::Console::{
    CONSOLE_MODE, ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode, SetConsoleMode, WriteConsoleW,
};

use crate::os::POLLING_INTERVAL;

const INPUT_CHUNK: usize = 1 << 16;
/// Old consoles refuse a long write.
const CONSOLE_CHUNK: usize = 4096;

fn handle_of(stream: Stream) -> RawHandle {
    if stream == Stream::Output { io::stdout().as_raw_handle() } else { io::stderr().as_raw_handle() }
}

/// There is a mode only if the handle is a console's.
fn console_mode(handle: RawHandle) -> Option<CONSOLE_MODE> {
    let mut mode = 0;
    // SAFETY: the call fails for a handle of any other kind, and `mode` is live.
    (unsafe { GetConsoleMode(handle, &mut mode) } != 0).then_some(mode)
}

pub(super) fn enable_colour() {
    for handle in [Stream::Output, Stream::Errors].map(handle_of) {
        if let Some(mode) = console_mode(handle) {
            // SAFETY: the handle is a console's.
            unsafe { SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) };
        }
    }
}

/// Standard input is read on another thread, because a blocked read cannot always be cancelled.
struct Input {
    in_progress: Option<Receiver<io::Result<Vec<u8>>>>,
    /// What a finished read gave. No bytes mean the end of input.
    arrived: Option<io::Result<Vec<u8>>>,
}

static INPUT: Mutex<Input> = Mutex::new(Input { in_progress: None, arrived: None });

fn read_chunk() -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; INPUT_CHUNK];
    let count = io::stdin().read(&mut bytes)?;
    bytes.truncate(count);
    // The console ends a typed line with CR LF, where the simulators give the program LF alone.
    if count > 0 && console_mode(io::stdin().as_raw_handle()).is_some() {
        bytes.retain(|&byte| byte != b'\r');
        if bytes.is_empty() {
            return read_chunk();
        }
    }
    Ok(bytes)
}

impl Input {
    /// Starts a read if none is under way, and waits this long for it.
    fn wait(&mut self, time: Duration) -> io::Result<()> {
        if self.arrived.is_some() {
            return Ok(());
        }
        let reading = match self.in_progress.take() {
            Some(reading) => reading,
            None => {
                let (sender, reading) = mpsc::channel();
                std::thread::Builder::new().spawn(move || _ = sender.send(read_chunk()))?;
                reading
            }
        };
        match reading.recv_timeout(time) {
            Err(RecvTimeoutError::Timeout) => self.in_progress = Some(reading),
            finished => self.arrived = Some(finished.unwrap_or(Ok(Vec::new()))),
        }
        Ok(())
    }
}

/// If nothing comes soon, this asks for another try, as an interrupted read does on Unix.
pub fn read_input(bytes: &mut [u8]) -> io::Result<usize> {
    let mut input = INPUT.lock().unwrap_or_else(PoisonError::into_inner);
    input.wait(POLLING_INTERVAL)?;
    let arrived = input.arrived.take().ok_or(ErrorKind::Interrupted)??;
    let count = (&arrived[..]).read(bytes)?;
    input.arrived = (count < arrived.len()).then(|| Ok(arrived[count..].to_vec()));
    Ok(count)
}

/// For each stream, the start of a character whose other bytes are still to come. A program that
/// prints a string byte by byte splits every character that is not ASCII.
static UNFINISHED: Mutex<[Vec<u8>; 2]> = Mutex::new([Vec::new(), Vec::new()]);

fn write_console(stream: Stream, bytes: &[u8]) -> io::Result<usize> {
    let bytes = &bytes[..bytes.len().min(CONSOLE_CHUNK)];
    let unfinished = &mut UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)[stream as usize];
    let mut text = [&unfinished[..], bytes].concat();
    let tail = text.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
    let may_go_on = std::str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
    *unfinished = text.split_off(text.len() - if may_go_on { tail.len() } else { 0 });
    let units: Vec<u16> = String::from_utf8_lossy(&text).encode_utf16().collect();
    // SAFETY: the pointer and the count describe one live slice, and the handle is a console's.
    match unsafe { WriteConsoleW(handle_of(stream), units.as_ptr(), units.len() as u32, &mut 0, null()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(bytes.len()),
    }
}

pub fn write_stream(stream: Stream, bytes: &[u8]) -> io::Result<usize> {
    let handle = handle_of(stream);
    if console_mode(handle).is_some() {
        return write_console(stream, bytes);
    }
    // SAFETY: a standard handle lives as long as the process, and this file never closes it.
    ManuallyDrop::new(unsafe { File::from_raw_handle(handle) }).write(bytes)
}
