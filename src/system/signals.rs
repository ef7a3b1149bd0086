//! Ctrl-C and its kin. Children run in their own process groups, which the terminal's signal
//! misses, so they are ended from here.

use std::io;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;

/// The running children, and whether the user has asked to stop.
#[derive(Clone, Default)]
pub struct Supervisor(Arc<Shared>);

struct Shared {
    listening: Once,
    state: Mutex<SignalState>,
    interruption: Condvar,
}

impl Default for Shared {
    fn default() -> Self {
        Self { listening: Once::new(), state: Mutex::default(), interruption: Condvar::new() }
    }
}

#[derive(Default)]
struct SignalState {
    groups: Vec<Pid>,
    stops_itself: bool,
    interrupted: bool,
    keyboard: Keyboard,
}

/// Whom Ctrl-C is meant for. The terminal sends it to both.
#[derive(Clone, Copy, Default)]
enum Keyboard {
    #[default]
    Own,
    Lent,
    /// The signal that ended the borrower may reach the listening thread only now.
    Returned(Instant),
}

impl Keyboard {
    fn is_own(self) -> bool {
        const LATEST_SIGNAL: Duration = Duration::from_secs(1);
        match self {
            Self::Own => true,
            Self::Lent => false,
            Self::Returned(at) => at.elapsed() > LATEST_SIGNAL,
        }
    }
}

impl Supervisor {
    /// For a command that loops: the first signal no longer ends the process, so the loop can
    /// finish cleanly once it sees `is_interrupted`.
    pub fn stop_gently(&self) {
        self.state().stops_itself = true;
        self.listen();
    }

    pub fn is_interrupted(&self) -> bool {
        self.state().interrupted
    }

    /// Runs `work`, which gives the terminal to another program, and leaves Ctrl-C to that.
    pub(super) fn lend_keyboard<T>(&self, work: impl FnOnce() -> T) -> T {
        self.listen();
        self.state().keyboard = Keyboard::Lent;
        let result = work();
        self.state().keyboard = Keyboard::Returned(Instant::now());
        result
    }

    /// Ends the running children, and starts no more.
    pub fn end_all(&self) {
        let mut state = self.state();
        state.interrupted = true;
        state.groups.iter().for_each(|group| _ = kill_process_group(*group, Signal::KILL));
    }

    /// Sleeps for `span`, or until a signal comes.
    pub fn sleep(&self, span: Duration) {
        drop(
            self.0.interruption.wait_timeout_while(self.state(), span, |state| !state.interrupted),
        );
    }

    /// Starts a child under the lock, so that no signal can fall between its start and its record.
    pub(super) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        self.listen();
        let mut state = self.state();
        if state.interrupted {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let child = command.spawn()?;
        state.groups.push(Pid::from_child(&child));
        Ok(child)
    }

    /// Ends whatever is left of a child's group. The child must not have been reaped yet, since its
    /// id could then belong to someone else.
    pub(super) fn end(&self, child: &Child) {
        let group = Pid::from_child(child);
        let mut state = self.state();
        let _ = kill_process_group(group, Signal::KILL);
        state.groups.retain(|running| *running != group);
    }

    fn state(&self) -> MutexGuard<'_, SignalState> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn listen(&self) {
        self.0.listening.call_once(|| {
            let Ok(mut signals) = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT]) else { return };
            let supervisor = self.clone();
            std::thread::spawn(move || {
                signals.forever().for_each(|signal| supervisor.interrupt(signal))
            });
        });
    }

    fn interrupt(&self, signal: i32) {
        let mut state = self.state();
        if matches!(signal, SIGINT | SIGQUIT) && !state.keyboard.is_own() {
            return;
        }
        for group in &state.groups {
            let _ = kill_process_group(*group, Signal::KILL);
        }
        if !state.stops_itself || state.interrupted {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
        state.interrupted = true;
        self.0.interruption.notify_all();
    }
}

/// Ctrl-Z, held back until the terminal has been put as the shell expects it.
pub struct Suspension(Arc<AtomicBool>);

impl Suspension {
    pub fn hold_back() -> io::Result<Self> {
        let asked = Arc::default();
        signal_hook::flag::register(SIGTSTP, Arc::clone(&asked))?;
        Ok(Self(asked))
    }

    pub fn is_asked_for(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Returns when the process is resumed.
    pub fn grant(&self) -> io::Result<()> {
        self.0.store(false, Ordering::Relaxed);
        signal_hook::low_level::emulate_default_handler(SIGTSTP)
    }
}

/// Whether another job has the terminal, as after `bg`.
pub fn is_in_background() -> bool {
    rustix::termios::tcgetpgrp(io::stdout()).is_ok_and(|group| group != rustix::process::getpgrp())
}
