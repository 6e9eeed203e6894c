//! Work on another thread that a run can give up on, such as compiling.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};

use mipsc_core::explain::reason;
use mipsc_core::stop::Stop;

use crate::os;

/// Dropping this asks the work to stop, and does not wait for it.
pub struct Background<T> {
    result: Receiver<T>,
    cancelled: Arc<AtomicBool>,
    thread: Option<JoinHandle<bool>>,
}

impl<T: Send + 'static> Background<T> {
    /// `work` is given a flag that is set once its result is no longer wanted.
    pub fn start(work: impl FnOnce(&AtomicBool) -> T + Send + 'static) -> Result<Background<T>, Stop> {
        let (sender, result) = mpsc::channel();
        let cancelled = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&cancelled);
        let thread = thread::Builder::new()
            .stack_size(os::THREAD_STACK_SIZE)
            .spawn(move || sender.send(work(&flag)).is_ok())
            .map_err(|error| Stop::System(format!("cannot start a thread: {}", reason(&error))))?;
        Ok(Background { result, cancelled, thread: Some(thread) })
    }

    /// Waits for the result, unless the timeout or Ctrl-C comes first.
    pub fn wait(mut self) -> Result<T, Stop> {
        loop {
            match self.result.recv_timeout(os::POLLING_INTERVAL) {
                Ok(result) => {
                    self.join();
                    return Ok(result);
                }
                Err(RecvTimeoutError::Timeout) => os::check_interruption()?,
                Err(RecvTimeoutError::Disconnected) => return Err(Stop::System("a thread of mipsc failed".to_owned())),
            }
        }
    }

    /// A thread that has sent its result is about to end. It is waited for, because Wine can lose the exit
    /// status of a process that ends while one of its threads is ending.
    fn join(&mut self) {
        _ = self.thread.take().map(JoinHandle::join);
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}
