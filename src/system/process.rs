//! The one place where child processes start: no shell, no terminal input, a deadline for the
//! whole process group, and capped output.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use rustix::process::{Signal, kill_process_group};

use super::context::Context;
use crate::model::file_error::MAX_BYTES;
use crate::model::path::name_of;
use crate::model::redacted::Redacted;
use crate::model::secrets::mask_command;
use crate::model::text::both_ends;

/// Why a program gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RunError {
    #[error("{0} is not installed")]
    NotInstalled(String),
    #[error("{program} timed out after {}", humantime::format_duration(*limit))]
    TimedOut { program: String, limit: Duration },
    #[error("{0} printed more than the limit of 64 MiB")]
    TooMuchOutput(String),
    #[error("{program} could not be run: {cause}")]
    Broken { program: String, cause: String },
    #[error("{program} failed: {cause}")]
    Failed { program: String, cause: String },
}

/// What a program that ran to its end left behind.
#[derive(Debug)]
pub struct Finished {
    program: String,
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    /// Standard output, if the exit code was 0.
    pub fn success(self) -> Result<Vec<u8>, RunError> {
        if self.code == Some(0) { Ok(self.stdout) } else { Err(self.failure()) }
    }

    /// This run as an error: its complaint on one line, without colours or secrets.
    pub fn failure(&self) -> RunError {
        let start = &self.stderr[..self.stderr.len().min(4096)];
        let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(start)).to_string();
        let complaint = Redacted::from(plain.split_whitespace().collect::<Vec<_>>().join(" "));
        let cause = match self.code {
            _ if !complaint.is_empty() => both_ends(&complaint, 150),
            Some(code) => format!("exit code {code}"),
            None => "ended by a signal".to_owned(),
        };
        RunError::Failed { program: self.program.clone(), cause }
    }
}

/// What becomes of a program when `bob` is stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tending {
    /// It is killed, and so is all that it started.
    Supervised,
    /// It finishes by itself, since half of its work would leave a lock behind.
    LeftToFinish,
    /// It may ask for a password, so it shares the terminal and its Ctrl-C, and has no deadline.
    AtTheTerminal,
}

/// A program about to run.
pub struct Program<'a> {
    context: &'a Context,
    name: String,
    /// `None` when the program is not installed.
    command: Option<Command>,
    input: Vec<u8>,
    limit: Duration,
    tending: Tending,
}

impl<'a> Program<'a> {
    /// A bare name is looked up on `PATH`; anything with a slash is a path.
    #[expect(clippy::disallowed_methods, reason = "this is the one runner")]
    pub fn new(context: &'a Context, program: impl AsRef<Path>) -> Self {
        let program = program.as_ref();
        let command = context.find_program(program).map(Command::new);
        Self {
            context,
            // What is not found may be a whole command line in one word.
            name: if command.is_some() {
                name_of(program)
            } else {
                mask_command(&program.to_string_lossy())
            },
            command,
            input: Vec::new(),
            limit: context.config.timeout.0,
            tending: Tending::Supervised,
        }
    }

    /// An engine that a variable names: through `node` when it ends in `.js`.
    pub fn entry_point(context: &'a Context, entry: &Path) -> Self {
        match entry.extension() {
            Some(extension) if extension == "js" => {
                Self::new(context, "node").args([context.resolve(entry)])
            }
            _ => Self::new(context, entry),
        }
    }

    fn with(mut self, change: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        self.command.as_mut().map(change);
        self
    }

    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.with(|command| command.args(args))
    }

    pub fn in_folder(self, folder: &Path) -> Self {
        self.with(|command| command.current_dir(folder))
    }

    pub fn env(self, variables: &[(&str, impl AsRef<OsStr>)]) -> Self {
        self.with(|command| command.envs(variables.iter().map(|(name, value)| (name, value))))
    }

    pub fn without_env(self, names: &[&str]) -> Self {
        self.with(|command| names.iter().fold(command, |command, name| command.env_remove(name)))
    }

    /// Bytes to read on standard input, which is otherwise empty.
    pub fn input(self, input: Vec<u8>) -> Self {
        Self { input, ..self }
    }

    /// Shortens the configured deadline.
    pub fn within(self, limit: Duration) -> Self {
        Self { limit: self.limit.min(limit), ..self }
    }

    /// For a program that writes, or that waits for a network. Its deadline is longer.
    pub fn left_to_finish(self) -> Self {
        const LONGER: u32 = 6;
        Self { tending: Tending::LeftToFinish, limit: self.limit.saturating_mul(LONGER), ..self }
    }

    pub fn at_the_terminal(self) -> Self {
        Self { tending: Tending::AtTheTerminal, limit: Duration::MAX, ..self }
    }

    /// Runs to the end. Any exit code is an answer.
    pub fn run(self) -> Result<Finished, RunError> {
        let Self { context, name, command, input, limit, tending } = self;
        let Some(mut command) = command else { return Err(RunError::NotInstalled(name)) };
        #[cfg(test)]
        if let Some((code, stdout)) =
            context.stand_in.as_ref().and_then(|answer| answer(&command, &input))
        {
            return Ok(Finished { program: name, code: Some(code), stdout, stderr: Vec::new() });
        }
        let broken =
            |error: io::Error| RunError::Broken { program: name.clone(), cause: error.to_string() };
        let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        if tending != Tending::AtTheTerminal {
            command.process_group(0);
        }
        let child = if tending == Tending::Supervised {
            context.supervisor.spawn(&mut command)
        } else {
            command.spawn()
        };
        let mut child = child.map_err(broken)?;
        let ending = exchange(&mut child, &input, limit);
        if tending == Tending::Supervised {
            context.supervisor.end(&child);
        } else if !matches!(ending, Ok(ChildEnding::Exited(_))) {
            stop(&mut child);
        }
        let status = child.wait();
        match ending.map_err(broken)? {
            ChildEnding::Exited([stdout, stderr]) => {
                Ok(Finished { code: status.map_err(broken)?.code(), program: name, stdout, stderr })
            }
            ChildEnding::TimedOut => Err(RunError::TimedOut { program: name, limit }),
            ChildEnding::Flooded => Err(RunError::TooMuchOutput(name)),
        }
    }

    /// Standard output of a run that must succeed.
    pub fn output(self) -> Result<Vec<u8>, RunError> {
        self.run()?.success()
    }
}

/// Replaces this process with `program`, terminal and all. Returns only when that fails.
#[expect(clippy::disallowed_methods, reason = "the program takes this one's place")]
pub fn hand_over(program: &Path, args: &[OsString], (name, value): (&str, &OsStr)) -> io::Error {
    Command::new(program).args(args).env(name, value).exec()
}

/// Gives it a moment to remove its locks.
fn stop(child: &mut Child) {
    let group = Pid::from_child(child);
    let _ = kill_process_group(group, Signal::TERM);
    std::thread::sleep(Duration::from_millis(200));
    let _ = kill_process_group(group, Signal::KILL);
    let _ = child.kill();
}

enum ChildEnding {
    Exited([Vec<u8>; 2]),
    TimedOut,
    Flooded,
}

/// Feeds and drains a child until it exits. Its exit ends the wait, not the end of its output: a
/// grandchild may hold the pipes open for ever.
fn exchange(child: &mut Child, mut input: &[u8], mut left: Duration) -> io::Result<ChildEnding> {
    const LONGEST_NAP: Duration = Duration::from_millis(20);
    // A longer gap means that this process was stopped, and the child may only be waiting for it.
    const LONGEST_TURN: Duration = Duration::from_millis(250);
    let mut last_look = Instant::now();
    let mut stdin = non_blocking(child.stdin.take())?;
    let mut pipes = [non_blocking(child.stdout.take())?, non_blocking(child.stderr.take())?];
    let mut output = [Vec::new(), Vec::new()];
    let mut nap = Duration::from_micros(20);
    loop {
        let exited = has_exited(child)?;
        feed(&mut stdin, &mut input);
        for (pipe, bytes) in pipes.iter_mut().zip(&mut output) {
            drain(pipe, bytes)?;
            if bytes.len() > MAX_BYTES {
                return Ok(ChildEnding::Flooded);
            }
        }
        if exited {
            return Ok(ChildEnding::Exited(output));
        }
        let turn = std::mem::replace(&mut last_look, Instant::now()).elapsed();
        left = left.saturating_sub(turn.min(LONGEST_TURN));
        if left.is_zero() {
            return Ok(ChildEnding::TimedOut);
        }
        let readable = pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let writable = stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT));
        let mut waiting: Vec<_> = readable.chain(writable).collect();
        if waiting.is_empty() {
            // The pipes close just before the exit, so it is worth looking again soon.
            std::thread::sleep(nap.min(left));
            nap = (nap * 2).min(LONGEST_NAP);
        } else {
            // A failed poll only brings the next look forward.
            let _ = poll(&mut waiting, Timespec::try_from(LONGEST_NAP.min(left)).ok().as_ref());
        }
    }
}

fn non_blocking(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Option<File>> {
    let Some(pipe) = pipe.map(Into::into) else { return Ok(None) };
    rustix::io::ioctl_fionbio(&pipe, true)?;
    Ok(Some(pipe.into()))
}

/// Looks without reaping, so that the group's id stays ours until it has been killed.
fn has_exited(child: &Child) -> io::Result<bool> {
    let look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    Ok(waitid(WaitId::Pid(Pid::from_child(child)), look)?.is_some())
}

fn feed(stdin: &mut Option<File>, input: &mut &[u8]) {
    match stdin.as_mut().map(|pipe| pipe.write(input)) {
        Some(Ok(written)) if written < input.len() => *input = &input[written..],
        Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock => {}
        _ => *stdin = None,
    }
}

fn drain(pipe: &mut Option<File>, bytes: &mut Vec<u8>) -> io::Result<()> {
    let room = (MAX_BYTES + 1 - bytes.len()) as u64;
    match pipe.as_mut().map(|pipe| pipe.take(room).read_to_end(bytes)) {
        Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock => {}
        Some(Err(error)) => return Err(error),
        _ => *pipe = None,
    }
    Ok(())
}
