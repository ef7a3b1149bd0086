//! Lending the terminal to another program.

use std::io;
use std::process::{Command, ExitStatus};

use crate::model::shell::ShellLine;

/// Runs `line` as if it were pasted, and waits for as long as the user likes.
#[expect(clippy::disallowed_methods, reason = "an editor needs the terminal, and has no deadline")]
pub fn run_attached(line: &ShellLine) -> io::Result<ExitStatus> {
    Command::new("/bin/sh").arg("-c").arg(line.to_string()).status()
}
