//! Windows on x86-64.

mod console;
mod exceptions;
mod files;
mod mapping;
mod terminal;

use std::ffi::{c_char, c_int};

pub use console::{read_input, write_stream};
pub(super) use exceptions::{Nudgeable, StackBounds, TerminationHandler, catch_traps, terminate};
pub use files::{
    create_executable, details_of, errno_of, is_device_kind, is_interrupted, is_unsafe_to_resolve, may_write,
    names_a_descriptor, open_file, open_for_times, permission_bits, standard_input, unix_form, user,
    with_permission_bits,
};
pub(super) use mapping::{clear, forbid, load_code, page_size, prefer_large_pages, protect, release, reserve};
pub use terminal::{KeyMode, terminal_size};

/// A process calls this once, at its start and on its main thread.
pub fn prepare_process() {
    console::enable_colour();
    exceptions::note_main_thread();
}

/// The program's arguments, without its name. C's own are in the local code page, so these come from
/// the system instead, as UTF-8.
///
/// # Safety
/// Nothing is required here. Unix needs the two arguments to be those of C's `main`.
pub unsafe fn arguments_of_main(_: c_int, _: *const *const c_char) -> Vec<Vec<u8>> {
    std::env::args_os().skip(1).map(|argument| argument.into_encoded_bytes()).collect()
}
