//! The timeout and Ctrl-C.
//!
//! Either one raises a flag, which the interpreter and the services look at. Translated code never
//! looks, and nor does a thread that is blocked in a read. So the thread is also *nudged*, again and
//! again: a nudge ends translated code, and makes a blocked call return.

use std::io;
use std::process::{Child, ExitStatus};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use mipsc_core::explain::reason;
use mipsc_core::stop::Stop;

use super::thread_state::{TERMINATION, THREAD};
use super::{POLLING_INTERVAL, system};

/// How long a child may take to end by itself after Ctrl-C, which a terminal sends to it too.
const CHILD_GRACE: Duration = Duration::from_millis(300);

/// Ends the run on this thread if its time is up or the process has been asked to end.
#[inline]
pub fn check_interruption() -> Result<(), Stop> {
    THREAD.with(|thread| thread.interruption()).map_or(Ok(()), |interruption| Err(interruption.into()))
}

/// Whether the process will end once no [`Deferral`] is left.
pub fn is_terminating() -> bool {
    TERMINATION.load(SeqCst) != 0
}

/// Does `work`, and interrupts the runs in it once `timeout` has passed. Each thread can have its own.
pub fn with_timeout<T>(timeout: Duration, work: impl FnOnce() -> T) -> Result<T, Stop> {
    let cannot_watch = |error: io::Error| Stop::System(format!("cannot start the timer: {}", reason(&error)));
    let (target, started) = (system::Nudgeable::this_thread().map_err(cannot_watch)?, Instant::now());
    THREAD.with(|state| {
        let result = thread::scope(|scope| {
            // Dropping the sender, when the work ends or panics, is what stops the watchdog.
            let (working, finished) = mpsc::channel::<()>();
            let watchdog = move || {
                while finished.recv_timeout(POLLING_INTERVAL.min(timeout)) == Err(RecvTimeoutError::Timeout) {
                    state.has_timed_out.store(started.elapsed() >= timeout, SeqCst);
                    if state.interruption().is_some() {
                        // SAFETY: `state` is the target's, and the scope keeps that thread alive.
                        unsafe { target.nudge(state) };
                    }
                }
            };
            let watchdog = thread::Builder::new().spawn_scoped(scope, watchdog).map_err(cannot_watch)?;
            let result = work();
            drop(working);
            // The scope waits only for the closure. The thread must be gone too, as `Background::join` explains.
            _ = watchdog.join();
            Ok(result)
        });
        state.has_timed_out.store(false, SeqCst);
        result
    })
}

/// How many deferrals live, and what catches the signals meanwhile.
static DEFERRALS: Mutex<(usize, Option<system::TerminationHandler>)> = Mutex::new((0, None));

/// While one of these lives, Ctrl-C and other requests to terminate only interrupt what is running.
/// That leaves time to say where the program was, or to remove temporary files. When the last one is
/// dropped, the request takes its usual effect.
///
/// It interrupts the main thread, and any thread that is inside [`with_timeout`].
pub struct Deferral(());

impl Deferral {
    pub fn start() -> Deferral {
        let (count, handler) = &mut *DEFERRALS.lock().unwrap_or_else(PoisonError::into_inner);
        *count += 1;
        handler.get_or_insert_with(system::TerminationHandler::install);
        Deferral(())
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        let (count, handler) = &mut *DEFERRALS.lock().unwrap_or_else(PoisonError::into_inner);
        *count -= 1;
        if *count == 0 {
            *handler = None;
            match TERMINATION.swap(0, SeqCst) {
                0 => {}
                signal => system::terminate(signal),
            }
        }
    }
}

/// Waits for a child to end, and kills it if this process is asked to end first.
pub fn wait_for_child(child: &mut Child) -> io::Result<ExitStatus> {
    wait_for_child_unless(child, || false)
}

/// The same, and it also kills a child that `must_end`.
pub fn wait_for_child_unless(child: &mut Child, must_end: impl Fn() -> bool) -> io::Result<ExitStatus> {
    let (started, mut asked) = (Instant::now(), None);
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if must_end() || (is_terminating() && asked.get_or_insert_with(Instant::now).elapsed() > CHILD_GRACE) {
            child.kill()?;
        }
        // Polling adds at most 2 % to the wait.
        thread::sleep((started.elapsed() / 50).clamp(Duration::from_micros(200), POLLING_INTERVAL));
    }
}
