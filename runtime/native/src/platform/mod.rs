//! All that depends on the operating system or the processor. Only x86-64 Linux exists so far.

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("mipsc runs on x86-64 Linux only");

mod files;
mod mapping;
mod process;
mod signals;
mod sys;

pub use files::{input_is_ready, open_file, path_from_bytes, read_input, sleep_briefly, write_stream};
pub use mapping::{Mapping, Protection};
pub use process::{Child, wait_for_any};
pub use signals::{Deferred, Interruption, Unwound, Watch, call_guarded, end_by_interrupt, interruption};

/// The unit of memory protection, for the host and so for the guest.
pub const PAGE: u64 = 4096;

/// What `cc` needs to link the runtime, after the objects.
pub const LINK_ARGUMENTS: &[&str] = &["-Wl,--as-needed,-z,noexecstack", "-pthread", "-ldl", "-lm"];
