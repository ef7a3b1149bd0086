//! Where the ledger is, and where a failing one goes.

use std::path::{Path, PathBuf};

use crate::model::shell::ShellLine;
use crate::system::context::Context;
use crate::system::files::Files;

pub fn path(context: &Context) -> PathBuf {
    context.state_dir.join("events.jsonl")
}

/// The command that keeps a failing ledger under a name that is not taken.
pub fn setting_aside(ledger: &Path) -> ShellLine {
    let mut names = (1..=u32::MAX).map(|number| ledger.with_extension(format!("{number}.damaged")));
    let free = names.find(|name| !Files::live().is_present(name)).unwrap_or_default();
    ShellLine::new("mv").path(ledger).path(&free)
}
