//! Signals: traps in native code, the timeout and Ctrl-C.
//!
//! Native code keeps nothing on the host stack that needs tidying, so a handler ends it by
//! resuming at the tail of [`enter`]. Elsewhere a timeout or Ctrl-C only raises a flag.

use std::cell::Cell;
use std::ffi::c_int;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::sys::{self, SignalAction};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Interruption {
    Timeout,
    /// Ctrl-C, or a request to terminate.
    User,
}

/// Native code was ended by a signal.
#[derive(Clone, Copy)]
pub struct Unwound {
    /// The host instruction that was running.
    pub instruction: usize,
    /// The host address that it could not reach, for a memory fault.
    pub address: Option<usize>,
    pub interruption: Option<Interruption>,
}

/// Where a handler resumes. `enter` fills in the first two fields.
#[repr(C)]
struct Landing {
    stack_pointer: usize,
    instruction_pointer: usize,
    code: Range<usize>,
    unwound: Option<Unwound>,
}

thread_local! {
    static LANDING: Cell<*mut Landing> = const { Cell::new(null_mut()) };
}

const TRAPS: [c_int; 4] = [sys::SIGSEGV, sys::SIGILL, sys::SIGBUS, sys::SIGFPE];
/// After the first, the alarm repeats until it lands where the run can end.
const ALARM_REPEAT_MICROS: i64 = 5000;

static EARLIER_TRAP_ACTIONS: OnceLock<[SignalAction; 4]> = OnceLock::new();
static WATCHED_THREAD: AtomicUsize = AtomicUsize::new(0);
static PENDING_SIGNAL: AtomicUsize = AtomicUsize::new(0);

type Handler = extern "C" fn(c_int, &sys::SignalInfo, &mut sys::Context);

fn replace_action(signal: c_int, action: &SignalAction) -> SignalAction {
    let mut earlier = SignalAction::default();
    // SAFETY: both pointers are to live actions, and the handlers here are async-signal-safe.
    unsafe { sys::sigaction(signal, action, &mut earlier) };
    earlier
}

/// Without `SA_RESTART`, so that the signal also ends a blocked read, write or sleep.
fn handled_by(handler: Handler) -> SignalAction {
    SignalAction { handler: handler as usize, flags: sys::SA_SIGINFO, ..SignalAction::default() }
}

/// Makes the thread leave native code when the handler returns; false if it was not in any.
fn unwind(context: &mut sys::Context, address: Option<usize>, interruption: Option<Interruption>) -> bool {
    // SAFETY: the pointer is null, or is to the frame of the `call_guarded` that this signal interrupted.
    let Some(landing) = (unsafe { LANDING.get().as_mut() }) else { return false };
    if !landing.code.contains(&context.instruction_pointer) {
        return false;
    }
    landing.unwound = Some(Unwound { instruction: context.instruction_pointer, address, interruption });
    context.stack_pointer = landing.stack_pointer;
    context.instruction_pointer = landing.instruction_pointer;
    true
}

extern "C" fn on_trap(signal: c_int, info: &sys::SignalInfo, context: &mut sys::Context) {
    let address = matches!(signal, sys::SIGSEGV | sys::SIGBUS).then_some(info.address);
    if !unwind(context, address, None) {
        // Not the guest's fault: put the earlier handler back and let the instruction fault again.
        let position = TRAPS.iter().position(|trap| *trap == signal).unwrap_or(0);
        replace_action(signal, &EARLIER_TRAP_ACTIONS.get().map(|all| all[position]).unwrap_or_default());
    }
}

extern "C" fn on_interruption(signal: c_int, _: &sys::SignalInfo, context: &mut sys::Context) {
    let watched = WATCHED_THREAD.load(Relaxed);
    if watched != 0 && watched != sys::pthread_self() {
        // SAFETY: a watched thread is alive until its `Watch` is dropped, which clears the id.
        unsafe { sys::pthread_kill(watched, signal) };
        return;
    }
    if PENDING_SIGNAL.compare_exchange(0, signal as usize, Relaxed, Relaxed).is_ok() && signal != sys::SIGALRM {
        set_alarm(Duration::from_micros(ALARM_REPEAT_MICROS as u64));
    }
    unwind(context, None, interruption());
}

/// Sets the repeating alarm, or clears it for a zero delay.
fn set_alarm(delay: Duration) {
    let first = [delay.as_secs().min(1 << 30) as i64, delay.subsec_micros().into()];
    // SAFETY: the timer is a live value, and a null result is allowed.
    unsafe { sys::setitimer(0, &sys::Timer { interval: [0, ALARM_REPEAT_MICROS], first }, null_mut()) };
}

/// Whether the run should end now.
#[inline]
pub fn interruption() -> Option<Interruption> {
    match PENDING_SIGNAL.load(Relaxed) as c_int {
        0 => None,
        sys::SIGALRM => Some(Interruption::Timeout),
        _ => Some(Interruption::User),
    }
}

/// While it lives, the timeout and Ctrl-C interrupt this thread's run. A process has one at a time.
pub struct Watch {
    earlier: Vec<(c_int, SignalAction)>,
}

static ENDING_SIGNAL: AtomicUsize = AtomicUsize::new(sys::SIGINT as usize);

impl Watch {
    pub fn start(timeout: Option<Duration>) -> Watch {
        WATCHED_THREAD.store(sys::pthread_self(), Relaxed);
        let ignore = SignalAction { handler: sys::SIG_IGN, ..SignalAction::default() };
        // A closed pipe and a file past its limit are better seen as errors of `write`.
        for signal in [sys::SIGPIPE, sys::SIGXFSZ] {
            replace_action(signal, &ignore);
        }
        let mut earlier = Vec::new();
        for signal in [sys::SIGALRM, sys::SIGINT, sys::SIGTERM] {
            let action = replace_action(signal, &handled_by(on_interruption));
            if action.handler == sys::SIG_IGN && signal != sys::SIGALRM {
                replace_action(signal, &action);
            }
            earlier.push((signal, action));
        }
        if let Some(timeout) = timeout {
            set_alarm(timeout.max(Duration::from_micros(1)));
        }
        Watch { earlier }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        set_alarm(Duration::ZERO);
        for (signal, action) in &self.earlier {
            replace_action(*signal, action);
        }
        WATCHED_THREAD.store(0, Relaxed);
        if PENDING_SIGNAL.swap(0, Relaxed) == sys::SIGTERM as usize {
            ENDING_SIGNAL.store(sys::SIGTERM as usize, Relaxed);
        }
    }
}

/// Dies of the signal that interrupted the run, so that a shell stops its loop too.
pub fn end_by_interrupt() -> ! {
    let signal = ENDING_SIGNAL.load(Relaxed) as c_int;
    replace_action(signal, &SignalAction { handler: sys::SIG_DFL, ..SignalAction::default() });
    sys::raise(signal);
    sys::_exit(128 + signal)
}

/// While it lives, Ctrl-C waits, so that temporary files can be removed first.
pub struct Deferred(sys::SignalSet);

impl Deferred {
    pub fn interrupts() -> Deferred {
        let (mut blocked, mut earlier) = (sys::SignalSet::default(), sys::SignalSet::default());
        blocked[0] = [sys::SIGINT, sys::SIGTERM, sys::SIGXFSZ].iter().map(|signal| 1 << (signal - 1)).sum();
        // SAFETY: both pointers are to live sets.
        unsafe { sys::pthread_sigmask(sys::SIG_BLOCK, &blocked, &mut earlier) };
        Deferred(earlier)
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        replace_action(sys::SIGXFSZ, &SignalAction { handler: sys::SIG_IGN, ..SignalAction::default() });
        // SAFETY: the set is live, and a null result is allowed.
        unsafe { sys::pthread_sigmask(sys::SIG_SETMASK, &self.0, null_mut()) };
    }
}

/// Calls `body(argument)` on another stack, having saved what a handler needs to return from here at any time.
#[unsafe(naked)]
unsafe extern "C" fn enter(argument: *mut u8, body: extern "C" fn(*mut u8), landing: *mut Landing, stack: *mut u8) {
    std::arch::naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "push rbx",
        "push r12",
        "push r13",
        "push r14",
        "push r15",
        "push rax",
        "mov [rdx], rsp",
        "lea rax, [rip + 2f]",
        "mov [rdx + 8], rax",
        "mov rsp, rcx",
        "call rsi",
        "lea rsp, [rbp - 48]",
        "2:",
        "pop rax",
        "pop r15",
        "pop r14",
        "pop r13",
        "pop r12",
        "pop rbx",
        "pop rbp",
        "ret",
    )
}

/// Runs `body` on the stack that ends at `stack`, and abandons it if a signal comes while the
/// processor is inside `code`.
///
/// # Safety
/// Whenever `body` is calling into `code`, its frames must hold nothing that needs dropping. The stack
/// must be aligned to 16 bytes, unused, and large enough.
pub unsafe fn call_guarded<F: FnMut()>(code: Range<usize>, stack: *mut u8, mut body: F) -> Result<(), Unwound> {
    extern "C" fn call<F: FnMut()>(body: *mut u8) {
        // SAFETY: `enter` passes on the pointer to `body` that it is given below.
        unsafe { (*body.cast::<F>())() }
    }
    EARLIER_TRAP_ACTIONS.get_or_init(|| TRAPS.map(|signal| replace_action(signal, &handled_by(on_trap))));
    let mut landing = Landing { stack_pointer: 0, instruction_pointer: 0, code, unwound: None };
    let landing = &raw mut landing;
    LANDING.set(landing);
    // SAFETY: `enter` keeps the C calling convention on both of its ways back, the landing
    // outlives the call, and the caller vouches for the frames that a signal would skip.
    let unwound = unsafe {
        enter((&raw mut body).cast(), call::<F>, landing, stack);
        (*landing).unwound
    };
    LANDING.set(null_mut());
    unwound.map_or(Ok(()), Err)
}
