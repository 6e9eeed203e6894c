//! Virtual memory.

use std::ffi::c_int;
use std::io;
use std::ptr::null_mut;

use libc::{PROT_EXEC, PROT_NONE, PROT_READ, PROT_WRITE};

pub fn page_size() -> usize {
    // SAFETY: `sysconf` only answers a question.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub fn reserve(size: usize, is_for_code: bool) -> io::Result<*mut u8> {
    // On Apple silicon, generated code goes in a special mapping that each thread can either write or run.
    let (code_protection, code_flag) = cfg_select! {
        all(target_os = "macos", target_arch = "aarch64") => { (PROT_READ | PROT_WRITE | PROT_EXEC, libc::MAP_JIT) }
        _ => { (PROT_READ | PROT_WRITE, 0) }
    };
    let (protection, flag) = if is_for_code { (code_protection, code_flag) } else { (PROT_NONE, libc::MAP_NORESERVE) };
    // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing.
    match unsafe { libc::mmap(null_mut(), size, protection, libc::MAP_PRIVATE | libc::MAP_ANON | flag, -1, 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start.cast()),
    }
}

fn succeeded(result: c_int) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// # Safety
/// The range must lie within a reservation that the caller owns.
pub unsafe fn protect(start: *mut u8, size: usize, is_writable: bool) -> io::Result<()> {
    let protection = if is_writable { PROT_READ | PROT_WRITE } else { PROT_READ };
    // SAFETY: the caller owns the range.
    succeeded(unsafe { libc::mprotect(start.cast(), size, protection) })
}

/// # Safety
/// The range must lie within a reservation that the caller owns.
pub unsafe fn forbid(start: *mut u8, size: usize) -> io::Result<()> {
    // SAFETY: the caller owns the range.
    succeeded(unsafe { libc::mprotect(start.cast(), size, PROT_NONE) })
}

/// # Safety
/// The range must lie within a reservation that the caller owns.
pub unsafe fn clear(start: *mut u8, size: usize) -> io::Result<()> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE | libc::MAP_FIXED;
    // SAFETY: the caller owns the range, and so may put new pages in its place.
    match unsafe { libc::mmap(start.cast(), size, PROT_READ | PROT_WRITE, flags, -1, 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// # Safety
/// The range must be a new reservation for code, and at least as long as `code`.
#[cfg(not(all(target_os = "macos", target_arch = "aarch64")))]
pub unsafe fn load_code(start: *mut u8, size: usize, code: &[u8]) -> io::Result<()> {
    // SAFETY: the caller owns the range, and it is still writable.
    unsafe {
        start.copy_from_nonoverlapping(code.as_ptr(), code.len());
        // An AArch64 processor fetches instructions through a cache that does not see ordinary stores.
        #[cfg(target_arch = "aarch64")]
        {
            unsafe extern "C" {
                fn __clear_cache(start: *mut u8, end: *mut u8);
            }
            __clear_cache(start, start.add(size));
        }
        succeeded(libc::mprotect(start.cast(), size, PROT_READ | PROT_EXEC))
    }
}

/// The same for Apple silicon, where a thread switches between writing such a mapping and running it.
///
/// # Safety
/// The range must be a new reservation for code, and at least as long as `code`.
#[cfg(all(target_os = "macos", target_arch = "aarch64"))]
pub unsafe fn load_code(start: *mut u8, size: usize, code: &[u8]) -> io::Result<()> {
    unsafe extern "C" {
        fn sys_icache_invalidate(start: *mut u8, size: usize);
    }
    // SAFETY: the caller owns the range, and this thread runs no generated code while it may write there.
    unsafe {
        libc::pthread_jit_write_protect_np(0);
        start.copy_from_nonoverlapping(code.as_ptr(), code.len());
        libc::pthread_jit_write_protect_np(1);
        sys_icache_invalidate(start, size);
    }
    Ok(())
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
