//! The `main` of an executable that a linker makes from mipsc's object and the runtime archive.

use std::ffi::{c_char, c_int};
use std::slice;

use mipsc_native::{executable, image, os};

unsafe extern "C" {
    static mipsc_code: u8;
    static mipsc_image: image::Header;
}

#[global_allocator]
static ALLOCATOR: os::Allocator = os::Allocator;

/// # Safety
/// Only the C library may call this, in an executable that is linked with an object from mipsc.
#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: the arguments are those of C's `main`. mipsc's object defines both symbols, and the
    // header gives the sizes of the code and of the bytes that follow the header.
    unsafe {
        let (header, code) = (&raw const mipsc_image, &raw const mipsc_code);
        let code = slice::from_raw_parts(code, (*header).code_size as usize);
        let body = slice::from_raw_parts(header.add(1).cast(), (*header).body_size as usize);
        executable::run_linked(os::arguments_of_main(count, arguments), code, body).into()
    }
}
