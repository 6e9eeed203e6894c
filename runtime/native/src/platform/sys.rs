//! The C library's declarations, written out because this crate can have no dependencies.

use std::ffi::{c_int, c_void};

pub const SIGINT: c_int = 2;
pub const SIGILL: c_int = 4;
pub const SIGBUS: c_int = 7;
pub const SIGFPE: c_int = 8;
pub const SIGKILL: c_int = 9;
pub const SIGSEGV: c_int = 11;
pub const SIGPIPE: c_int = 13;
pub const SIGALRM: c_int = 14;
pub const SIGTERM: c_int = 15;
pub const SIGXFSZ: c_int = 25;
pub const SIG_DFL: usize = 0;
pub const SIG_IGN: usize = 1;
pub const SA_SIGINFO: c_int = 4;
pub const SIG_BLOCK: c_int = 0;
pub const SIG_SETMASK: c_int = 2;
pub const MAP_PRIVATE_ANONYMOUS_NORESERVE: c_int = 0x4022;
pub const MADV_HUGEPAGE: c_int = 14;
pub const POLLIN: i16 = 1;
pub const POLLOUT: i16 = 4;
pub const O_NONBLOCK: c_int = 0x800;
pub const O_NOFOLLOW: c_int = 0x2_0000;
pub const PR_SET_PDEATHSIG: c_int = 1;

pub type SignalSet = [u64; 16];

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SignalAction {
    pub handler: usize,
    pub mask: SignalSet,
    pub flags: c_int,
    pub restorer: usize,
}

/// The start of `siginfo_t`.
#[repr(C)]
pub struct SignalInfo {
    header: [c_int; 4],
    pub address: usize,
}

/// The start of `ucontext_t`.
#[repr(C)]
pub struct Context {
    header: [usize; 5],
    general: [usize; 15],
    pub stack_pointer: usize,
    pub instruction_pointer: usize,
}

/// `itimerval`: seconds and microseconds, twice.
#[repr(C)]
#[derive(Default)]
pub struct Timer {
    pub interval: [i64; 2],
    pub first: [i64; 2],
}

#[repr(C)]
pub struct Poll {
    pub descriptor: c_int,
    pub events: i16,
    pub happened: i16,
}

unsafe extern "C" {
    pub fn mmap(at: *mut c_void, size: usize, protection: c_int, flags: c_int, file: c_int, offset: i64)
    -> *mut c_void;
    pub fn mprotect(at: *mut c_void, size: usize, protection: c_int) -> c_int;
    pub fn madvise(at: *mut c_void, size: usize, advice: c_int) -> c_int;
    pub fn munmap(at: *mut c_void, size: usize) -> c_int;
    pub fn mincore(at: *mut c_void, size: usize, resident: *mut u8) -> c_int;
    pub fn sigaction(signal: c_int, new: *const SignalAction, old: *mut SignalAction) -> c_int;
    pub fn pthread_sigmask(how: c_int, new: *const SignalSet, old: *mut SignalSet) -> c_int;
    pub fn pthread_kill(thread: usize, signal: c_int) -> c_int;
    pub fn setitimer(which: c_int, new: *const Timer, old: *mut Timer) -> c_int;
    pub fn read(descriptor: c_int, bytes: *mut u8, size: usize) -> isize;
    pub fn write(descriptor: c_int, bytes: *const u8, size: usize) -> isize;
    pub fn poll(descriptors: *mut Poll, count: usize, milliseconds: c_int) -> c_int;
    pub fn fork() -> c_int;
    pub fn waitpid(child: c_int, status: *mut c_int, options: c_int) -> c_int;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub safe fn pthread_self() -> usize;
    pub safe fn raise(signal: c_int) -> c_int;
    pub safe fn kill(process: c_int, signal: c_int) -> c_int;
    pub safe fn _exit(status: c_int) -> !;
}

/// Waits for an event on any of `descriptors`; false on a timeout or a signal.
pub fn wait(descriptors: &mut [Poll], milliseconds: c_int) -> bool {
    // SAFETY: the pointer and the count describe one live slice.
    unsafe { poll(descriptors.as_mut_ptr(), descriptors.len(), milliseconds) > 0 }
}
