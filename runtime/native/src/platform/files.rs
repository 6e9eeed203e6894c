//! Files and the standard streams, unbuffered, with waits that a signal can end.

use std::ffi::OsStr;
use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::sys;

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Opens a file without waiting for the other end of a pipe. `mode` is for a new file.
pub fn open_file(path: &Path, options: &mut OpenOptions, mode: u32, follow_link: bool) -> io::Result<File> {
    let link = if follow_link { 0 } else { sys::O_NOFOLLOW };
    options.mode(mode & 0o777).custom_flags(sys::O_NONBLOCK | link).open(path)
}

/// Turns a system call's result into a count. If the stream is non-blocking and not ready, this
/// waits for `event`, and asks for another try as a signal does.
fn transferred(result: isize, descriptor: i32, event: i16) -> io::Result<usize> {
    usize::try_from(result).map_err(|_| match io::Error::last_os_error() {
        error if error.kind() == io::ErrorKind::WouldBlock => {
            sys::wait(&mut [sys::Poll { descriptor, events: event, happened: 0 }], -1);
            io::ErrorKind::Interrupted.into()
        }
        error => error,
    })
}

pub fn read_input(bytes: &mut [u8]) -> io::Result<usize> {
    // SAFETY: the pointer and the size describe one live slice.
    transferred(unsafe { sys::read(0, bytes.as_mut_ptr(), bytes.len()) }, 0, sys::POLLIN)
}

/// Writes to standard output (1) or standard error (2).
pub fn write_stream(descriptor: i32, bytes: &[u8]) -> io::Result<usize> {
    // SAFETY: the pointer and the size describe one live slice.
    transferred(unsafe { sys::write(descriptor, bytes.as_ptr(), bytes.len()) }, descriptor, sys::POLLOUT)
}

pub fn input_is_ready() -> bool {
    sys::wait(&mut [sys::Poll { descriptor: 0, events: sys::POLLIN, happened: 0 }], 0)
}

/// Sleeps until the time has passed or a signal comes.
pub fn sleep_briefly(milliseconds: i32) {
    sys::wait(&mut [], milliseconds);
}
