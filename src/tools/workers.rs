//! Many runs at once, each on a thread of its own. Runs share nothing: each has its own guest memory.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;

use mipsc_core::explain::reason;
use mipsc_native::os::THREAD_STACK_SIZE;

use crate::error::Error;

/// How many finished results may wait for an earlier, slower one.
const BACKLOG: usize = 256;

/// The number given, or one for each core.
pub fn count(jobs: Option<NonZero<usize>>) -> usize {
    jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get)
}

/// Does the tasks' work, `jobs` at a time, and hands on each one's tag and result in the tasks' order.
/// There is no result if the work panicked.
pub fn run_in_order<Tag, R: Send>(
    jobs: usize,
    tasks: impl Iterator<Item = Result<(Tag, impl FnOnce() -> R + Send), Error>>,
    mut consume: impl FnMut(Tag, Option<R>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut tasks, (sender, results)) = (tasks.enumerate().fuse(), mpsc::channel());
    thread::scope(|scope| {
        let (mut running, mut finished, mut next) = (BTreeMap::new(), BTreeMap::new(), 0);
        loop {
            while running.len() < jobs && finished.len() < BACKLOG {
                let Some((number, task)) = tasks.next() else { break };
                let ((tag, work), sender) = (task?, sender.clone());
                let worker = thread::Builder::new()
                    .stack_size(THREAD_STACK_SIZE)
                    .spawn_scoped(scope, move || _ = sender.send((number, catch_unwind(AssertUnwindSafe(work)).ok())))
                    .map_err(|error| Error::System(format!("cannot start a thread: {}", reason(&error))))?;
                running.insert(number, (tag, worker));
            }
            if running.is_empty() {
                return Ok(());
            }
            let (number, result) = results.recv().expect("this thread holds a sender");
            let (tag, worker) = running.remove(&number).expect("only a running task sends a result");
            // The scope waits only for the closure. The thread must be gone too, as `Background::join` explains.
            _ = worker.join();
            finished.insert(number, (tag, result));
            while let Some((tag, result)) = finished.remove(&next) {
                consume(tag, result)?;
                next += 1;
            }
        }
    })
}
