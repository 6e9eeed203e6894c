//! Linux and macOS.

mod context;
mod files;
mod mapping;
mod signals;
mod terminal;

use std::ffi::{CStr, c_char, c_int};

pub use files::{
    create_executable, details_of, errno_of, is_device_kind, is_interrupted, is_unsafe_to_resolve, may_write,
    names_a_descriptor, open_file, open_for_times, permission_bits, read_input, standard_input, unix_form, user,
    with_permission_bits, write_stream,
};
pub(super) use mapping::{clear, forbid, load_code, page_size, prefer_large_pages, protect, release, reserve};
pub(super) use signals::{Nudgeable, StackBounds, TerminationHandler, catch_traps, terminate};
pub use terminal::{KeyMode, terminal_size};

/// Undoes what a parent can leave behind that would make a run go wrong. A process calls it once, at its start.
pub fn prepare_process() {
    files::reserve_standard_descriptors();
    signals::reset_inherited();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    keep_freed_memory();
}

/// Each pass over a large program frees large blocks and millions of small ones. Left to itself, glibc hands the first
/// back to the system to be cleared again, and stops from time to time to merge the second.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn keep_freed_memory() {
    for (setting, value) in [(libc::M_MXFAST, 0), (libc::M_MMAP_THRESHOLD, 30 << 20), (libc::M_TRIM_THRESHOLD, 1 << 28)]
    {
        // SAFETY: these settings change only where later blocks come from.
        unsafe { libc::mallopt(setting, value) };
    }
}

/// The program's arguments, without its name.
///
/// # Safety
/// `count` and `arguments` must be those of C's `main`.
pub unsafe fn arguments_of_main(count: c_int, arguments: *const *const c_char) -> Vec<Vec<u8>> {
    // SAFETY: C gives `main` that many pointers, each to a string that ends in a NUL.
    (1..count as usize).map(|index| unsafe { CStr::from_ptr(*arguments.add(index)) }.to_bytes().to_vec()).collect()
}
