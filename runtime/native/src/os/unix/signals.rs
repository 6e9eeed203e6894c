//! Signals: traps in translated code, nudges, and requests to terminate.

use std::ffi::{c_int, c_void};
use std::io;
use std::mem::zeroed;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Once, OnceLock};

use libc::{sigaction, siginfo_t};

use super::context::saved_position;
use crate::os::POLLING_INTERVAL;
use crate::os::thread_state::{Interruption, TERMINATION, THREAD, ThreadState, Unwound};

const TRAPS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];
const TERMINATIONS: [c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
const NUDGE: c_int = libc::SIGALRM;

/// What handled the traps before, and so handles any that is not the guest's.
static EARLIER_TRAP_ACTIONS: OnceLock<[sigaction; TRAPS.len()]> = OnceLock::new();

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

fn action(handler: libc::sighandler_t, flags: c_int) -> sigaction {
    // SAFETY: zeros are a valid action, with an empty mask.
    let mut action: sigaction = unsafe { zeroed() };
    (action.sa_sigaction, action.sa_flags) = (handler, flags);
    action
}

/// There is no `SA_RESTART`, so the signal also ends a blocked read or write.
fn handled_by(handler: Handler) -> sigaction {
    action(handler as usize, libc::SA_SIGINFO | libc::SA_ONSTACK)
}

fn replace_action(signal: c_int, new: &sigaction) -> sigaction {
    let mut earlier = action(libc::SIG_DFL, 0);
    // SAFETY: both pointers are to live actions, and the handlers in this file are async-signal-safe.
    unsafe { sigaction(signal, new, &mut earlier) };
    earlier
}

fn unblock(signals: &[c_int]) {
    // SAFETY: the set is initialised before it is used, and a null result is allowed.
    unsafe {
        let mut set = zeroed();
        libc::sigemptyset(&mut set);
        signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, null_mut());
    }
}

pub(super) fn reset_inherited() {
    unblock(&TERMINATIONS);
    // While this one is ignored, a child's status cannot be waited for.
    replace_action(libc::SIGCHLD, &action(libc::SIG_DFL, 0));
    // A closed pipe and a file past its size limit are better seen as errors of `write`.
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        replace_action(signal, &action(libc::SIG_IGN, 0));
    }
}

/// Makes this thread leave translated code when the handler returns; false if it was not in any.
///
/// # Safety
/// `context` must be the one that the running signal handler was given.
unsafe fn unwind(context: *mut c_void, address: Option<usize>, interruption: Option<Interruption>) -> bool {
    // SAFETY: the context is live, and a handler runs on the thread that it stopped.
    unsafe {
        let [stack_pointer, instruction_pointer] = saved_position(context.cast());
        let unwound = Unwound { instruction: *instruction_pointer, address, interruption };
        let Some(landing) = THREAD.with(|thread| thread.unwind(unwound)) else { return false };
        (*stack_pointer, *instruction_pointer) = (landing.stack_pointer, landing.instruction_pointer);
    }
    true
}

extern "C" fn on_trap(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes a live record and context, and sets the address for these two signals.
    let is_guests = unsafe {
        unwind(context, matches!(signal, libc::SIGSEGV | libc::SIGBUS).then(|| (*info).si_addr().addr()), None)
    };
    if !is_guests {
        // Put the earlier handler back. The instruction then runs again, and traps into that one.
        let earlier = EARLIER_TRAP_ACTIONS.get().zip(TRAPS.iter().position(|trap| *trap == signal));
        replace_action(signal, &earlier.map_or(action(libc::SIG_DFL, 0), |(all, position)| all[position]));
    }
}

extern "C" fn on_nudge(_: c_int, _: *mut siginfo_t, context: *mut c_void) {
    if let interruption @ Some(_) = THREAD.with(ThreadState::interruption) {
        // SAFETY: this is the handler's own context.
        unsafe { unwind(context, None, interruption) };
    }
}

extern "C" fn on_termination(signal: c_int, _: *mut siginfo_t, _: *mut c_void) {
    // The system sends the timer's signal to the main thread if it can, so a run there needs no watchdog.
    if TERMINATION.compare_exchange(0, signal, SeqCst, SeqCst).is_ok() {
        replace_action(NUDGE, &handled_by(on_nudge));
        repeat_nudges(POLLING_INTERVAL.subsec_micros());
    }
}

/// Starts the process's timer, or stops it for an interval of 0.
fn repeat_nudges(microseconds: u32) {
    let interval = libc::timeval { tv_sec: 0, tv_usec: microseconds as _ };
    let timer = libc::itimerval { it_interval: interval, it_value: interval };
    // SAFETY: the timer is a live value, and a null result is allowed.
    unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, null_mut()) };
}

/// While it lives, this thread's handlers run on a stack of their own.
pub struct CatchingTraps {
    earlier_stack: libc::stack_t,
}

/// # Safety
/// The handlers' stack must be writable and have no other use until the result is dropped.
pub unsafe fn catch_traps(handler_stack: *mut u8, size: usize) -> CatchingTraps {
    EARLIER_TRAP_ACTIONS.get_or_init(|| TRAPS.map(|signal| replace_action(signal, &handled_by(on_trap))));
    unblock(&TRAPS);
    let stack = libc::stack_t { ss_sp: handler_stack.cast(), ss_flags: 0, ss_size: size };
    let mut earlier_stack = stack;
    // SAFETY: both pointers are to live records, and the caller vouches for the memory.
    unsafe { libc::sigaltstack(&stack, &mut earlier_stack) };
    // macOS wants a plausible size even for a stack that is switched off.
    if earlier_stack.ss_flags & libc::SS_DISABLE != 0 {
        earlier_stack.ss_size = size;
    }
    CatchingTraps { earlier_stack }
}

impl Drop for CatchingTraps {
    fn drop(&mut self) {
        // SAFETY: this is the stack that the thread had before, or the record that it had none.
        unsafe { libc::sigaltstack(&self.earlier_stack, null_mut()) };
    }
}

/// Unix does not need to be told which stack a thread is on, as Windows does.
#[derive(Clone, Copy)]
pub struct StackBounds;

impl StackBounds {
    pub fn of(_: &Range<*mut u8>) -> StackBounds {
        StackBounds
    }

    pub fn current() -> StackBounds {
        StackBounds
    }

    /// # Safety
    /// Nothing is required here.
    pub unsafe fn install(self) {}
}

/// A thread that another can nudge. Its id is kept as a number, which can be sent between threads.
pub struct Nudgeable(usize);

impl Nudgeable {
    pub fn this_thread() -> io::Result<Nudgeable> {
        static INSTALLED: Once = Once::new();
        INSTALLED.call_once(|| _ = replace_action(NUDGE, &handled_by(on_nudge)));
        unblock(&[NUDGE]);
        // SAFETY: `pthread_self` cannot fail.
        Ok(Nudgeable(unsafe { libc::pthread_self() } as usize))
    }

    /// # Safety
    /// The thread must be alive, and the state must be its own.
    pub unsafe fn nudge(&self, _: &ThreadState) {
        // SAFETY: the caller's promise.
        unsafe { libc::pthread_kill(self.0 as libc::pthread_t, NUDGE) };
    }
}

/// While it lives, a request to terminate is noted in `TERMINATION`, and the main thread is nudged.
pub struct TerminationHandler {
    earlier: [sigaction; TERMINATIONS.len()],
}

impl TerminationHandler {
    pub fn install() -> TerminationHandler {
        unblock(&[NUDGE]);
        let earlier = TERMINATIONS.map(|signal| {
            let earlier = replace_action(signal, &handled_by(on_termination));
            // `nohup` and a shell's background jobs ignore some of these on purpose.
            if earlier.sa_sigaction == libc::SIG_IGN {
                replace_action(signal, &earlier);
            }
            earlier
        });
        TerminationHandler { earlier }
    }
}

impl Drop for TerminationHandler {
    fn drop(&mut self) {
        for (signal, earlier) in TERMINATIONS.into_iter().zip(&self.earlier) {
            replace_action(signal, earlier);
        }
    }
}

/// Sends the deferred signal again. Dying of it, rather than exiting, makes a shell stop its loop too.
pub fn terminate(signal: c_int) {
    repeat_nudges(0);
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) };
}
