//! The runner: an executable that runs whatever program is attached to it. With a copy of it, mipsc
//! makes an executable without a linker.

// Rust's own start-up would hide a closed standard output, which a linked executable reports.
#![no_main]

use std::ffi::{c_char, c_int};

use mipsc_native::{executable, os};

#[global_allocator]
static ALLOCATOR: os::Allocator = os::Allocator;

/// # Safety
/// Only the C library may call this, in an executable that mipsc has attached a program to.
#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: these are the arguments of C's `main`, and the payload is mipsc's.
    unsafe { executable::run_attached(os::arguments_of_main(count, arguments)).into() }
}
