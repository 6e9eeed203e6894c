//! Virtual memory.

use std::io;
use std::ptr::null_mut;

use crate::os::Protection;

pub fn page_size() -> usize {
    // SAFETY: `sysconf` only answers a question.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub fn reserve(size: usize) -> io::Result<*mut u8> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE;
    // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing.
    match unsafe { libc::mmap(null_mut(), size, libc::PROT_NONE, flags, -1, 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start.cast()),
    }
}

/// # Safety
/// The range must lie within a reservation that the caller owns.
pub(in crate::os) unsafe fn protect(start: *mut u8, size: usize, protection: Protection) -> io::Result<()> {
    let flags = match protection {
        Protection::Read => libc::PROT_READ,
        Protection::ReadWrite => libc::PROT_READ | libc::PROT_WRITE,
        Protection::ReadExecute => libc::PROT_READ | libc::PROT_EXEC,
    };
    // SAFETY: the caller owns the range.
    match unsafe { libc::mprotect(start.cast(), size, flags) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// The system may refuse, and nothing is lost then.
#[cfg(target_os = "linux")]
pub fn prefer_large_pages(start: *mut u8, size: usize) {
    // SAFETY: this advice changes no contents, whatever the range is.
    unsafe { libc::madvise(start.cast(), size, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
pub fn prefer_large_pages(_: *mut u8, _: usize) {}

/// # Safety
/// The range must be a whole reservation, which nothing uses any more.
pub unsafe fn release(start: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(start.cast(), size) };
}
