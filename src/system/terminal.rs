//! Lending the terminal to another program.

use std::io;
use std::process::{Command, ExitStatus};

use super::signals::Supervisor;
use crate::model::shell::ShellLine;

/// Runs `line` as if it were pasted, and waits for as long as the user likes.
#[expect(clippy::disallowed_methods, reason = "an editor needs the terminal, and has no deadline")]
pub fn run_attached(supervisor: &Supervisor, line: &ShellLine) -> io::Result<ExitStatus> {
    // Without the trap, Ctrl-C would end the shell under a program that goes on.
    let script = format!("trap : INT QUIT; {line}");
    supervisor.lend_keyboard(|| Command::new("/bin/sh").arg("-c").arg(script).status())
}
