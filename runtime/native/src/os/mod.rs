//! All that depends on the operating system or the processor.
//!
//! Each system's folder supplies the same few items, and the files beside this one build on them.

mod allocator;
mod cpu;
mod features;
mod guard;
mod interrupt;
mod memory;
pub mod payload;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
mod thread_state;

use std::time::Duration;

pub use allocator::Allocator;
pub(crate) use cpu::native_convention;
pub use features::processor_features;
pub(crate) use guard::{NativeStack, with_native_stack};
pub use interrupt::{
    Deferral, check_interruption, is_terminating, wait_for_child, wait_for_child_unless, with_timeout,
};
pub(crate) use memory::Mapping;
pub use memory::page_size;
pub(crate) use system::{
    KeyMode, details_of, is_device_kind, is_interrupted, is_unsafe_to_resolve, open_file, open_for_times,
    permission_bits, read_input, standard_input, terminal_size, unix_form, user, with_permission_bits, write_stream,
};
pub use system::{arguments_of_main, create_executable, errno_of, may_write, names_a_descriptor, prepare_process};
pub(crate) use thread_state::Unwound;

/// How often a waiting thread looks whether it has been interrupted.
pub(crate) const POLLING_INTERVAL: Duration = Duration::from_millis(10);

/// The stack of each thread that compiles or runs programs. Only the part that is used takes memory.
pub const THREAD_STACK_SIZE: usize = 16 << 20;

/// What to do if the last part of a path is a symbolic link.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Links {
    Follow,
    Refuse,
}
