//! Running independent work at the same time, with results in a fixed order.

use super::cores;
use std::num::NonZero;
use std::{panic, thread};

use rayon::prelude::*;

/// How many outside programs or sockets are waited for at once.
const MOST_WAITING: usize = 32;

/// Runs `aside` on a second thread while this one runs `here`.
pub fn both<A: Send, B>(aside: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let core = cores::current();
        let aside = scope.spawn(move || {
            cores::leave(core);
            aside()
        });
        thread::yield_now();
        let here = here();
        (aside.join().unwrap_or_else(|payload| panic::resume_unwind(payload)), here)
    })
}

/// For work that mostly waits: up to 32 hung items cost one deadline together.
pub fn map_waiting<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map(items, items.len().min(MOST_WAITING), 1, work)
}

/// For work that keeps a core busy. A thread is started only for every `per_thread` items, since
/// small inputs finish sooner than threads start.
pub fn map_busy<T: Sync, R: Send>(
    items: &[T],
    per_thread: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let threads = match items.len() / per_thread {
        0 | 1 => 1,
        wanted => wanted.min(thread::available_parallelism().map_or(1, NonZero::get)),
    };
    map(items, threads, per_thread, work)
}

fn map<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    batch: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let pool = (threads > 1).then(|| {
        let core = cores::current();
        // The first takes over the core of this thread, which only waits.
        let spread = move |number| if number == 0 { cores::join(core) } else { cores::leave(core) };
        rayon::ThreadPoolBuilder::new().num_threads(threads).start_handler(spread).build()
    });
    match pool {
        Some(Ok(pool)) => {
            pool.install(|| items.par_iter().with_max_len(batch).map(&work).collect())
        }
        _ => items.iter().map(work).collect(),
    }
}
