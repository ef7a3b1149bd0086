//! Running independent work at the same time, with results in a fixed order.

use std::num::NonZero;
use std::{panic, thread};

use rayon::prelude::*;

/// How many outside programs or sockets are waited for at once.
const MOST_WAITING: usize = 32;

/// Runs `aside` on a second thread while this one runs `here`.
pub fn both<A: Send, B>(aside: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let core = current_core();
        let aside = scope.spawn(move || {
            leave(core);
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
        let core = current_core();
        // The first takes over the core of this thread, which only waits.
        let spread = move |number| {
            if number > 0 {
                leave(core)
            }
        };
        rayon::ThreadPoolBuilder::new().num_threads(threads).start_handler(spread).build()
    });
    match pool {
        Some(Ok(pool)) => {
            pool.install(|| items.par_iter().with_max_len(batch).map(&work).collect())
        }
        _ => items.iter().map(work).collect(),
    }
}

#[cfg(target_os = "linux")]
fn current_core() -> usize {
    rustix::thread::sched_getcpu()
}

/// In a virtual machine Linux starts a thread on its parent's `core`, and moves it to an idle one
/// only after some milliseconds, which is as long as a whole check takes.
#[cfg(target_os = "linux")]
fn leave(core: usize) {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
    if current_core() != core || core >= CpuSet::MAX_CPU {
        return;
    }
    let Ok(allowed) = sched_getaffinity(None) else { return };
    let mut others = allowed;
    others.unset(core);
    if sched_setaffinity(None, &others).is_ok() {
        let _ = sched_setaffinity(None, &allowed);
    }
}

#[cfg(not(target_os = "linux"))]
fn current_core() -> usize {
    0
}

#[cfg(not(target_os = "linux"))]
fn leave(_core: usize) {}
