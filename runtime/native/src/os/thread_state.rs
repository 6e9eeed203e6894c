//! What a handler of traps and interruptions needs to know about the thread that it stopped.
//!
//! Translated code keeps nothing on the host's stack that needs tidying. So a handler can end it at
//! any instruction, by making the thread resume at the *landing*: the tail of the call that entered it.

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, Ordering::SeqCst};

use mipsc_core::stop::{Limit, Stop};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Interruption {
    Timeout,
    /// Ctrl-C, or another request to terminate.
    User,
}

impl From<Interruption> for Stop {
    fn from(interruption: Interruption) -> Stop {
        match interruption {
            Interruption::Timeout => Stop::Limit(Limit::Time),
            Interruption::User => Stop::Interrupted,
        }
    }
}

/// How a handler ended translated code.
#[derive(Clone, Copy)]
pub struct Unwound {
    /// The host instruction that was running.
    pub instruction: usize,
    /// The host address that it could not reach, for a memory fault.
    pub address: Option<usize>,
    pub interruption: Option<Interruption>,
}

/// The two registers that decide where a thread goes on.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Position {
    pub stack_pointer: usize,
    pub instruction_pointer: usize,
}

pub struct Landing {
    pub position: Position,
    /// Where the translated code is. A handler never ends any other code.
    pub code: Range<usize>,
    pub unwound: Option<Unwound>,
}

/// The signal that asked the process to end while that was deferred, or 0.
pub static TERMINATION: AtomicI32 = AtomicI32::new(0);

pub struct ThreadState {
    /// Null unless the thread is inside `NativeStack::call`.
    pub landing: AtomicPtr<Landing>,
    pub has_timed_out: AtomicBool,
}

thread_local! {
    /// It is constant and has no destructor, so a signal handler can safely reach it.
    #[allow(clippy::missing_const_for_thread_local, reason = "on MinGW, the lint overlooks the `const`")]
    pub static THREAD: ThreadState =
        const { ThreadState { landing: AtomicPtr::new(null_mut()), has_timed_out: AtomicBool::new(false) } };
}

impl ThreadState {
    #[inline]
    pub fn interruption(&self) -> Option<Interruption> {
        if TERMINATION.load(SeqCst) != 0 {
            return Some(Interruption::User);
        }
        self.has_timed_out.load(SeqCst).then_some(Interruption::Timeout)
    }

    /// If the thread was in translated code, this records why that ends, and says where to resume.
    ///
    /// # Safety
    /// The thread must be stopped at `unwound.instruction`: in a handler, or suspended.
    pub unsafe fn unwind(&self, unwound: Unwound) -> Option<Position> {
        // SAFETY: the pointer is null, or is to the frame of a `NativeStack::call` that cannot return
        // while the thread is stopped.
        let landing = unsafe { self.landing.load(SeqCst).as_mut() }?;
        landing.code.contains(&unwound.instruction).then(|| {
            landing.unwound = Some(unwound);
            landing.position
        })
    }
}
