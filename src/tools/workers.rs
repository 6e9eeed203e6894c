//! Many runs at once, each in a process of its own.

use std::collections::BTreeMap;
use std::num::NonZero;

use mipsc_core::explain::reason;
use mipsc_native::codec::Codec;
use mipsc_native::platform::{Child, wait_for_any};

use crate::error::Error;

/// How many finished results may wait for an earlier, slower one.
const BACKLOG: usize = 256;

/// The number given, or one for each core.
pub fn count(jobs: Option<NonZero<usize>>) -> usize {
    jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get)
}

/// Does each task's work in a child, and hands on its tag and its result in the tasks' order.
/// There is no result if the child crashed.
pub fn run_in_order<Tag, R: Codec>(
    jobs: usize,
    tasks: impl Iterator<Item = Result<(Tag, impl FnOnce() -> R), Error>>,
    mut consume: impl FnMut(Tag, Option<R>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut tasks, mut running) = (tasks.enumerate().fuse(), Vec::new());
    let (mut finished, mut next) = (BTreeMap::new(), 0);
    loop {
        while running.len() < jobs && finished.len() < BACKLOG {
            let Some((number, task)) = tasks.next() else { break };
            let (tag, work) = task?;
            let child = Child::spawn(|| work().encoded())
                .map_err(|error| Error::System(format!("cannot start a process: {}", reason(&error))))?;
            running.push((child, number, tag));
        }
        if running.is_empty() {
            return Ok(());
        }
        let position = wait_for_any(running.iter_mut().map(|(child, ..)| child));
        let (child, number, tag) = running.swap_remove(position);
        finished.insert(number, (tag, R::take(&mut &child.into_bytes()[..])));
        while let Some((tag, result)) = finished.remove(&next) {
            consume(tag, result)?;
            next += 1;
        }
    }
}
