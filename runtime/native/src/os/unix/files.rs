//! Files and the standard streams, unbuffered, with waits that a signal can end.

use std::ffi::{CString, c_int, c_short, c_uint};
use std::fs::{File, FileType, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use mipsc_core::host::{Errno, FileDetails, OpenMode, Stream, User};

use crate::os::Links;

pub fn is_interrupted(error: &io::Error) -> bool {
    error.kind() == ErrorKind::Interrupted
}

/// The standard library does not tell these causes apart from others.
pub fn errno_of(error: io::Error) -> Errno {
    match error.raw_os_error() {
        Some(libc::EPERM) => Errno::NOT_PERMITTED,
        Some(libc::EMFILE | libc::ENFILE) => Errno::TOO_MANY_FILES,
        Some(libc::ELOOP) => Errno::LINK_LOOP,
        _ => error.kind().into(),
    }
}

pub fn standard_input() -> io::Result<File> {
    io::stdin().as_fd().try_clone_to_owned().map(File::from)
}

pub fn permission_bits(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

/// A program cannot make a file run with its owner's rights.
pub fn with_permission_bits(_: Permissions, bits: u32) -> Permissions {
    Permissions::from_mode(bits & 0o777)
}

pub fn is_device_kind(kind: FileType) -> bool {
    kind.is_char_device() || kind.is_block_device()
}

pub fn details_of(metadata: &Metadata) -> FileDetails {
    FileDetails {
        device: metadata.dev(),
        inode: metadata.ino(),
        links: metadata.nlink() as u32,
        owner: User { id: metadata.uid(), group: metadata.gid() },
        blocks: metadata.blocks(),
    }
}

pub fn user() -> User {
    // SAFETY: these only answer a question.
    unsafe { User { id: libc::geteuid(), group: libc::getegid() } }
}

pub fn open_for_times(path: &Path) -> io::Result<File> {
    File::open(path)
}

pub fn unix_form(path: Vec<u8>) -> Vec<u8> {
    path
}

/// Fails if this user may not change a file, or the entries of a folder.
pub fn may_write(path: &Path) -> io::Result<()> {
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the name ends in a NUL, and outlives the call.
    if unsafe { libc::access(name.as_ptr(), libc::W_OK) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// The standard library's `open` would wait for a pipe's other end in spite of signals, and refuses
/// to create a file that is only to be read.
pub fn open_file(path: &Path, mode: OpenMode, links: Links) -> io::Result<File> {
    let options = [
        (mode.write && mode.read, libc::O_RDWR),
        (mode.write && !mode.read, libc::O_WRONLY),
        (mode.append, libc::O_APPEND),
        (mode.create, libc::O_CREAT),
        (mode.write && mode.truncate, libc::O_TRUNC),
        (mode.must_be_new, libc::O_EXCL),
        (links == Links::Refuse, libc::O_NOFOLLOW),
    ];
    let flags = options.iter().filter(|(is_wanted, _)| *is_wanted).fold(libc::O_CLOEXEC, |all, (_, flag)| all | flag);
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the name ends in a NUL, and outlives the call.
    match unsafe { libc::open(name.as_ptr(), flags, (mode.permissions & 0o777) as c_uint) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

pub fn create_executable(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(0o777).open(path)
}

/// Looking a path up has no effect on Unix, wherever it leads.
pub fn is_unsafe_to_resolve(_path: &Path, _folder: &Path) -> bool {
    false
}

/// Whether a path stands for a descriptor that is already open, so that it cannot be replaced by renaming.
pub fn names_a_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc")
}

/// Waits for an event; false if the time passes or a signal comes first.
fn wait_for(descriptor: c_int, events: c_short, milliseconds: c_int) -> bool {
    let mut watched = libc::pollfd { fd: descriptor, events, revents: 0 };
    // SAFETY: the pointer is to one live record.
    unsafe { libc::poll(&mut watched, 1, milliseconds) > 0 }
}

/// Turns a system call's result into a count. A parent may have made the stream non-blocking. If it
/// is not ready then, this waits for `event`, and asks for another try as a signal does.
fn transferred(result: isize, descriptor: c_int, event: c_short) -> io::Result<usize> {
    usize::try_from(result).map_err(|_| match io::Error::last_os_error() {
        error if error.kind() == ErrorKind::WouldBlock => {
            wait_for(descriptor, event, -1);
            ErrorKind::Interrupted.into()
        }
        error => error,
    })
}

pub fn read_input(bytes: &mut [u8]) -> io::Result<usize> {
    // SAFETY: the pointer and the size describe one live slice.
    let result = unsafe { libc::read(libc::STDIN_FILENO, bytes.as_mut_ptr().cast(), bytes.len()) };
    transferred(result, libc::STDIN_FILENO, libc::POLLIN)
}

pub fn write_stream(stream: Stream, bytes: &[u8]) -> io::Result<usize> {
    let descriptor = if stream == Stream::Output { libc::STDOUT_FILENO } else { libc::STDERR_FILENO };
    // SAFETY: the pointer and the size describe one live slice.
    transferred(unsafe { libc::write(descriptor, bytes.as_ptr().cast(), bytes.len()) }, descriptor, libc::POLLOUT)
}

pub(super) fn input_is_ready() -> bool {
    wait_for(libc::STDIN_FILENO, libc::POLLIN, 0)
}

/// If a standard stream is closed, the next file to be opened would take its descriptor, and the
/// program's prints would land in that file. So this fills the gap with something that cannot be written.
pub(super) fn reserve_standard_descriptors() {
    for descriptor in 0..3 {
        // SAFETY: `fcntl` only asks, the name ends in a NUL, and `open` takes the lowest free descriptor.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY);
            }
        }
    }
}
