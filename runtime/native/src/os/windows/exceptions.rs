//! Traps in translated code, nudges, and Ctrl-C.

use std::arch::asm;
use std::io;
use std::ops::Range;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Once, OnceLock};

use mipsc_core::status;
use windows_sys::Win32::Foundation::{
    EXCEPTION_ACCESS_VIOLATION, EXCEPTION_ILLEGAL_INSTRUCTION, EXCEPTION_INT_DIVIDE_BY_ZERO, EXCEPTION_INT_OVERFLOW,
    FALSE, TRUE,
};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, CONTEXT, CONTEXT_CONTROL_AMD64, EXCEPTION_CONTINUE_EXECUTION,
    EXCEPTION_CONTINUE_SEARCH, EXCEPTION_POINTERS, GetThreadContext, SetThreadContext,
};
use windows_sys::Win32::System::IO::CancelSynchronousIo;
use windows_sys::Win32::System::Threading::{
    GetCurrentThreadId, OpenThread, ResumeThread, SuspendThread, THREAD_ALL_ACCESS,
};
use windows_sys::core::BOOL;

use crate::os::POLLING_INTERVAL;
use crate::os::thread_state::{Interruption, TERMINATION, THREAD, ThreadState, Unwound};

/// Changes a stopped thread's registers so that it leaves translated code; false if it was not in any.
///
/// # Safety
/// The context and the state must be those of one thread, which is in a handler or suspended.
unsafe fn unwind(
    context: &mut CONTEXT,
    state: &ThreadState,
    address: Option<usize>,
    why: Option<Interruption>,
) -> bool {
    // SAFETY: the caller's promise.
    let landing = unsafe { state.unwind(Unwound { instruction: context.Rip as usize, address, interruption: why }) };
    let Some(landing) = landing else { return false };
    (context.Rsp, context.Rip) = (landing.stack_pointer as u64, landing.instruction_pointer as u64);
    true
}

unsafe extern "system" fn on_exception(pointers: *mut EXCEPTION_POINTERS) -> i32 {
    // SAFETY: Windows passes a live record and context, which nothing else uses meanwhile.
    let (record, context) = unsafe { (&*(*pointers).ExceptionRecord, &mut *(*pointers).ContextRecord) };
    let address = match record.ExceptionCode {
        EXCEPTION_ACCESS_VIOLATION => Some(record.ExceptionInformation[1]),
        EXCEPTION_ILLEGAL_INSTRUCTION | EXCEPTION_INT_DIVIDE_BY_ZERO | EXCEPTION_INT_OVERFLOW => None,
        _ => return EXCEPTION_CONTINUE_SEARCH,
    };
    // SAFETY: a handler runs on the thread that it stopped.
    let is_guests = THREAD.try_with(|state| unsafe { unwind(context, state, address, None) }).unwrap_or(false);
    if is_guests { EXCEPTION_CONTINUE_EXECUTION } else { EXCEPTION_CONTINUE_SEARCH }
}

pub struct CatchingTraps;

/// Windows has no stack for handlers. They run in the room that translated code leaves for services.
///
/// # Safety
/// Nothing is required here. Unix needs the memory to be free for its handlers.
pub unsafe fn catch_traps(_handler_stack: *mut u8, _size: usize) -> CatchingTraps {
    static INSTALLED: Once = Once::new();
    // SAFETY: the handler passes on every exception that is not from translated code.
    INSTALLED.call_once(|| _ = unsafe { AddVectoredExceptionHandler(1, Some(on_exception)) });
    CatchingTraps
}

/// Where Windows believes that a thread's stack is. It looks there when it delivers an exception,
/// and so do the probes in functions with large frames.
#[derive(Clone, Copy)]
pub struct StackBounds([usize; 3]);

impl StackBounds {
    /// The offsets of `StackBase`, `StackLimit` and `DeallocationStack` in the thread's environment block.
    const FIELDS: [usize; 3] = [0x8, 0x10, 0x1478];

    pub fn of(stack: &Range<*mut u8>) -> StackBounds {
        StackBounds([stack.end.addr(), stack.start.addr(), stack.start.addr()])
    }

    pub fn current() -> StackBounds {
        StackBounds(StackBounds::FIELDS.map(|offset| {
            let value;
            // SAFETY: `gs` points to this thread's environment block, which has these fields.
            unsafe { asm!("mov {}, gs:[{}]", out(reg) value, in(reg) offset, options(nostack, readonly)) };
            value
        }))
    }

    /// # Safety
    /// The thread must be running on the stack that these bounds describe.
    pub unsafe fn install(self) {
        for (offset, value) in StackBounds::FIELDS.into_iter().zip(self.0) {
            // SAFETY: as in `current`. Windows's own fibres change the same fields.
            unsafe { asm!("mov gs:[{}], {}", in(reg) offset, in(reg) value, options(nostack)) };
        }
    }
}

/// A thread that another can nudge.
pub struct Nudgeable(OwnedHandle);

/// Windows needs a context to be aligned more strictly than its declaration says.
#[derive(Default)]
#[repr(C, align(16))]
struct AlignedContext(CONTEXT);

impl Nudgeable {
    pub fn this_thread() -> io::Result<Nudgeable> {
        // SAFETY: a handle that is not null is new, so nothing else owns it.
        unsafe {
            let handle = OpenThread(THREAD_ALL_ACCESS, FALSE, GetCurrentThreadId());
            if handle.is_null() {
                Err(io::Error::last_os_error())
            } else {
                Ok(Nudgeable(OwnedHandle::from_raw_handle(handle)))
            }
        }
    }

    /// # Safety
    /// The thread must be alive and not the calling one, and the state must be its own.
    pub unsafe fn nudge(&self, state: &ThreadState) {
        let (thread, AlignedContext(context)) = (self.0.as_raw_handle(), &mut AlignedContext::default());
        context.ContextFlags = CONTEXT_CONTROL_AMD64;
        // SAFETY: the thread has stopped once its context can be read. Nothing here takes a lock that it could hold.
        unsafe {
            if SuspendThread(thread) != u32::MAX {
                if GetThreadContext(thread, context) != FALSE && unwind(context, state, None, state.interruption()) {
                    SetThreadContext(thread, context);
                }
                ResumeThread(thread);
            }
            CancelSynchronousIo(thread);
        }
    }
}

static MAIN_THREAD: OnceLock<(Nudgeable, &'static ThreadState)> = OnceLock::new();

pub(super) fn note_main_thread() {
    if let Ok(thread) = Nudgeable::this_thread() {
        // SAFETY: the process ends with its main thread, so that thread's state lives for all of it.
        let state = THREAD.with(|state| unsafe { &*std::ptr::from_ref(state) });
        _ = MAIN_THREAD.set((thread, state));
    }
}

/// Windows runs this on a new thread, which goes on nudging until the request has been dealt with.
unsafe extern "system" fn on_control(_event: u32) -> BOOL {
    let is_first = TERMINATION.swap(1, SeqCst) == 0;
    while is_first && TERMINATION.load(SeqCst) != 0 {
        if let Some((thread, state)) = MAIN_THREAD.get() {
            // SAFETY: the main thread is alive, and this is its state.
            unsafe { thread.nudge(state) };
        }
        std::thread::sleep(POLLING_INTERVAL);
    }
    TRUE
}

/// While it lives, Ctrl-C or the closing of the console is noted in `TERMINATION`, and the main thread is nudged.
pub struct TerminationHandler(());

impl TerminationHandler {
    pub fn install() -> TerminationHandler {
        // SAFETY: the handler is a plain function, which lives as long as the process.
        unsafe { SetConsoleCtrlHandler(Some(on_control), TRUE) };
        TerminationHandler(())
    }
}

impl Drop for TerminationHandler {
    fn drop(&mut self) {
        // Removing the handler would wait for a call of it that is in progress.
        if TERMINATION.load(SeqCst) == 0 {
            // SAFETY: as in `install`.
            unsafe { SetConsoleCtrlHandler(Some(on_control), FALSE) };
        }
    }
}

pub fn terminate(_request: i32) {
    std::process::exit(status::INTERRUPTED.into());
}
