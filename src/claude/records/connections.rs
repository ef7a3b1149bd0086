//! Whether an MCP server connected, from the log that each session keeps of it.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::archive::TAIL;
use super::archive::{Archive, Log, folder_name, folders_named_after, is_log};
use crate::claude::mcp::{Server, ServerState};
use crate::claude::session::Place;
use crate::claude::setup::Setup;
use crate::model::path::{folder_of, name_of};
use crate::model::time::Stamp;
use crate::system::context::Context;

/// A log can end before its outcome, so a few more are looked at than are needed.
const MOST_LOGS: usize = 4;

/// How a row starts, and what it means. Any other `error` is only what a server printed.
const STARTS: [(&str, Connection); 3] = [
    ("Successfully connected", Connection::Made),
    ("Authentication required", Connection::NeedsLogin),
    ("Connection failed", Connection::Failed),
];

/// A later one overrules an earlier one in the same log, since a server is tried again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Connection {
    Failed,
    NeedsLogin,
    Made,
}

pub struct Attempt {
    pub connection: Connection,
    pub at: Stamp,
    cwd: PathBuf,
}

#[derive(Deserialize)]
struct Row {
    timestamp: Stamp,
    cwd: PathBuf,
    #[serde(alias = "error")]
    debug: String,
}

impl Setup<'_> {
    /// The last attempt to connect to `server`, if none of the last `number` succeeded.
    pub fn last_failure(&self, server: &Server, number: usize) -> Option<Attempt> {
        let recent = self.home.recent()?;
        let (archive, cache) = (&recent.archive, cache(self.context()));
        let mut folders = match self
            .start()
            .filter(|_| self.is_the_projects(server.layer, server.plugin_root.as_deref()))
        {
            Some(start) => folders_named_after(&archive.files, &cache, start),
            None => recent
                .anywhere()
                .iter()
                .map(|it| cache.join(name_of(folder_of(&it.log.path))))
                .collect(),
        };
        folders.dedup();
        let name = format!("mcp-logs-{}", folder_name(server.name.as_ref()));
        let logs_in =
            |folder: &PathBuf| archive.files.paths_in(&folder.join(&name)).unwrap_or_default();
        // It mostly works, and then one log settles it.
        let latest = folders.iter().find_map(|folder| attempt(archive, logs_in(folder).last()?));
        if latest.is_some_and(|it| it.connection == Connection::Made) {
            return None;
        }

        // A log is named after its time.
        let mut logs: Vec<_> = folders.iter().flat_map(logs_in).collect();
        logs.sort_by(|a, b| b.file_name().cmp(&a.file_name()));
        logs.dedup();
        let attempts = logs.iter().take(MOST_LOGS).filter_map(|log| attempt(archive, log));
        let attempts: Vec<_> =
            attempts.filter(|it| self.is_used_in(server, &it.cwd)).take(number).collect();
        let all_failed =
            attempts.len() == number && attempts.iter().all(|it| it.connection != Connection::Made);
        attempts.into_iter().next().filter(|_| all_failed)
    }

    /// A project can have another server of the same name.
    fn is_used_in(&self, server: &Server, start: &Path) -> bool {
        let there = Setup::new(self.home, Some(Place::at(self.context(), start)));
        let is_it = |it: &Server| {
            it.span.location() == server.span.location()
                && !matches!(it.state, ServerState::Shadowed(..))
        };
        there.servers().all.iter().any(is_it)
    }
}

fn cache(context: &Context) -> PathBuf {
    let folder = match cfg!(target_os = "macos") {
        true => context.user_home.join("Library/Caches"),
        false => {
            context.path_var("XDG_CACHE_HOME").unwrap_or_else(|| context.user_home.join(".cache"))
        }
    };
    folder.join("claude-cli-nodejs")
}

fn attempt(archive: &Archive, path: &Path) -> Option<Attempt> {
    let file = archive.files.metadata(path).ok()?.filter(|_| is_log(path))?;
    let lines =
        archive.ends(&Log { path: path.to_owned(), len: file.len, modified: file.modified }, TAIL);
    let outcome = |line: &[u8]| {
        let row: Row = serde_json::from_slice(line).ok()?;
        let (_, connection) = STARTS.into_iter().find(|(start, _)| row.debug.starts_with(start))?;
        Some(Attempt { connection, at: row.timestamp, cwd: row.cwd })
    };
    lines.split(|&byte| byte == b'\n').filter_map(outcome).max_by_key(|it| it.connection)
}
