//! Virtual memory. Windows wants address space to be reserved first, and committed before it is used.

use std::io;
use std::ptr::null;

use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_DECOMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_EXECUTE_READ, PAGE_NOACCESS, PAGE_PROTECTION_FLAGS,
    PAGE_READONLY, PAGE_READWRITE, VirtualAlloc, VirtualFree, VirtualProtect,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

pub fn page_size() -> usize {
    4096
}

pub fn reserve(size: usize, _is_for_code: bool) -> io::Result<*mut u8> {
    // SAFETY: a new reservation at an address of the system's choice disturbs nothing.
    let start = unsafe { VirtualAlloc(null(), size, MEM_RESERVE, PAGE_NOACCESS) };
    if start.is_null() { Err(io::Error::last_os_error()) } else { Ok(start.cast()) }
}

/// # Safety
/// The range must lie within a reservation that the caller owns.
unsafe fn commit(start: *mut u8, size: usize, protection: PAGE_PROTECTION_FLAGS) -> io::Result<()> {
    // SAFETY: the caller owns the range. Committing a page twice keeps its contents.
    let is_done = unsafe {
        !VirtualAlloc(start.cast(), size, MEM_COMMIT, PAGE_READWRITE).is_null()
            && VirtualProtect(start.cast(), size, protection, &mut 0) != 0
    };
    if is_done { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// # Safety
/// The range must lie within a reservation that the caller owns.
pub unsafe fn protect(start: *mut u8, size: usize, is_writable: bool) -> io::Result<()> {
    // SAFETY: the caller's promise.
    unsafe { commit(start, size, if is_writable { PAGE_READWRITE } else { PAGE_READONLY }) }
}

/// # Safety
/// The range must lie within a reservation that the caller owns.
pub unsafe fn forbid(start: *mut u8, size: usize) -> io::Result<()> {
    // SAFETY: the caller's promise.
    unsafe { commit(start, size, PAGE_NOACCESS) }
}

/// # Safety
/// The range must lie within a reservation that the caller owns.
pub unsafe fn clear(start: *mut u8, size: usize) -> io::Result<()> {
    // SAFETY: the caller owns the range. A page that is committed afresh is zero.
    unsafe {
        if VirtualFree(start.cast(), size, MEM_DECOMMIT) == 0 {
            return Err(io::Error::last_os_error());
        }
        commit(start, size, PAGE_READWRITE)
    }
}

/// # Safety
/// The range must be a new reservation for code, and at least as long as `code`.
pub unsafe fn load_code(start: *mut u8, size: usize, code: &[u8]) -> io::Result<()> {
    // SAFETY: the caller owns the range, and it is writable during the copy.
    unsafe {
        commit(start, size, PAGE_READWRITE)?;
        start.copy_from_nonoverlapping(code.as_ptr(), code.len());
        commit(start, size, PAGE_EXECUTE_READ)?;
        FlushInstructionCache(GetCurrentProcess(), start.cast(), size);
    }
    Ok(())
}

/// Large pages need a privilege that users do not have.
pub fn prefer_large_pages(_: *mut u8, _: usize) {}

/// # Safety
/// The range must be a whole reservation, which nothing uses any more.
pub unsafe fn release(start: *mut u8, _size: usize) {
    // SAFETY: the caller's promise.
    unsafe { VirtualFree(start.cast(), 0, MEM_RELEASE) };
}
