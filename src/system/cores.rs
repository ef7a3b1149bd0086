//! Spreads new threads over the cores. In a virtual machine Linux often starts two on one core, and
//! moves one of them only after some milliseconds, which is as long as a whole check takes.

/// The number of the core that this thread is on.
pub fn current() -> usize {
    #[cfg(target_os = "linux")]
    return rustix::thread::sched_getcpu();
    #[cfg(not(target_os = "linux"))]
    0
}

pub fn leave(core: usize) {
    move_to(|other| other != core);
}

pub fn join(core: usize) {
    move_to(|other| other == core);
}

/// The thread is not pinned: afterwards it may run anywhere, as before.
#[cfg(target_os = "linux")]
fn move_to(is_wanted: impl Fn(usize) -> bool) {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
    if is_wanted(current()) {
        return;
    }
    let Ok(allowed) = sched_getaffinity(None) else { return };
    let mut wanted = allowed;
    (0..CpuSet::MAX_CPU).filter(|&core| !is_wanted(core)).for_each(|core| wanted.unset(core));
    if sched_setaffinity(None, &wanted).is_ok() {
        let _ = sched_setaffinity(None, &allowed);
    }
}

#[cfg(not(target_os = "linux"))]
fn move_to(_is_wanted: impl Fn(usize) -> bool) {}
