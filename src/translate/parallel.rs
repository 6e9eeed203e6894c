//! Compiling on all processors.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Less work than this, in words of guest code, would not repay the start of a thread.
const LEAST_SHARED: usize = 400;

/// Does `work` for each of some sizes' positions, the largest first so that the threads end together. No thread
/// outlives the call.
pub fn map<T: Send>(sizes: &[usize], work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let mut queue: Vec<usize> = (0..sizes.len()).collect();
    queue.sort_by_key(|&position| std::cmp::Reverse(sizes[position]));
    let taken = AtomicUsize::new(0);
    let drain = || {
        let positions = std::iter::from_fn(|| queue.get(taken.fetch_add(1, Ordering::Relaxed)));
        positions.map(|&position| (position, work(position))).collect::<Vec<_>>()
    };
    let is_shared = queue.iter().skip(1).map(|&position| sizes[position]).sum::<usize>() >= LEAST_SHARED;
    let helpers =
        if is_shared { thread::available_parallelism().map_or(1, usize::from).min(sizes.len()) - 1 } else { 0 };
    let mut done = thread::scope(|scope| {
        let helpers: Vec<_> = (0..helpers)
            .filter_map(|_| thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, drain).ok())
            .collect();
        let mut done = drain();
        // Joining waits until a thread is gone, and Wine can lose the exit status of a process that does not wait.
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|result| result.0);
    done.into_iter().map(|result| result.1).collect()
}
