//! What this machine keeps about a work item outside its checkout: its session, and how it ended.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::config::LoopConfig;
use super::report::{Archive, ArchiveDetail, Ending};
use super::ticket::Ticket;
use super::values::as_text;
use crate::system::files::Files;

/// A record only supplies a fallback, so one that cannot be read counts as none.
fn record(files: &Files, folder: &Path, ticket: &Ticket) -> Option<Value> {
    Some(files.json(&folder.join(&ticket.record)).ok()??.root().to_value())
}

/// The working directory of `ticket`'s session, whether that is open or closed.
pub fn session_folder(files: &Files, config: &LoopConfig, ticket: &Ticket) -> Option<PathBuf> {
    let record = record(files, &config.registry_dir, ticket)?;
    let setup = match &record["workItem"] {
        Value::String(name) => &record["sessions"][name],
        // The older shape is one session, at the top level.
        older => {
            let needed = [older.get("ref"), record.get("harness"), record.get("harnessSessionId")];
            needed.iter().all(Option::is_some).then_some(&record)?
        }
    };
    setup["cwd"].as_str().filter(|cwd| !cwd.is_empty()).map(PathBuf::from)
}

/// How `ticket` ended, if it has.
pub fn archive(files: &Files, config: &LoopConfig, ticket: &Ticket) -> Option<Archive> {
    let record = record(files, &config.archive_dir, ticket)?;
    let ended = record.get("ended").filter(|ended| ended.is_object())?;
    let terminal = ended.get("terminal").filter(|terminal| terminal.is_object());
    let implied = match terminal {
        None => Ending::Unknown,
        Some(terminal) if terminal["completed"] == true => Ending::Completed,
        Some(_) => Ending::ClosedExternally,
    };
    Some(Archive {
        ticket: ticket.name.clone(),
        outcome: Ending::deserialize(&ended["outcome"]).unwrap_or(implied),
        detail: if terminal.is_some() {
            ArchiveDetail::Recorded
        } else {
            ArchiveDetail::Unavailable
        },
        state: as_text(&ended["state"]),
        reason: as_text(&ended["reason"]),
        at: as_text(&ended["at"]),
        actor: as_text(&ended["actor"]),
        terminal: terminal.cloned(),
    })
}
