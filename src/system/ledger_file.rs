//! Where the ledger is, and where a failing one goes.

use std::os::unix::fs::FileExt;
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

/// Whether the last line of the `ledger` has no end, as after a crash of the system.
pub fn is_cut_short(files: &Files, ledger: &Path) -> bool {
    let Some(last) =
        files.metadata(ledger).ok().flatten().and_then(|found| found.len.checked_sub(1))
    else {
        return false;
    };
    let mut byte = [b'\n'];
    match files.open(ledger) {
        Ok(file) => file.read_exact_at(&mut byte, last).is_ok() && byte != [b'\n'],
        Err(_) => matches!(files.bytes(ledger), Ok(Some(bytes)) if !bytes.ends_with(b"\n")),
    }
}
