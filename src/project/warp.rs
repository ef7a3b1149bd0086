//! Warp-drive runs, from the state file that a run keeps in its checkout.

use std::path::{Path, PathBuf};

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::Machine;
use crate::diagnostic::Remedy;
use crate::model::file_error::FileError;
use crate::model::path::DocPath;
use crate::model::shell::ShellLine;
use crate::model::time::Stamp;

/// A warp-drive run that has not completed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct WarpRun {
    pub project: String,
    pub path: DocPath,
    pub phase: String,
    pub issue: Option<u64>,
    pub branch: Option<String>,
    pub chunk: Option<Chunk>,
    pub started_at: Option<Stamp>,
    /// The process that drove it is gone.
    pub orphaned: bool,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Chunk {
    pub index: u64,
    pub total: u64,
}

impl WarpRun {
    pub fn state_file(&self) -> PathBuf {
        state_file(&self.path)
    }

    /// What clears an orphaned run.
    pub fn clearing(&self) -> Remedy {
        Remedy::Run(ShellLine::new("rm").path(&self.state_file()))
    }
}

/// The runs that are going, and the state files that could not be read.
#[derive(Debug, Default)]
pub struct Runs {
    pub going: Vec<WarpRun>,
    pub errors: Vec<FileError>,
}

fn state_file(root: &Path) -> PathBuf {
    root.join(".claude/.warp-drive-state.json")
}

impl Machine<'_> {
    /// The run in the checkout at `root`. Any phase but `completed` counts, known or not.
    pub fn warp_run(&self, root: &Path) -> Result<Option<WarpRun>, FileError> {
        let Some(file) = self.context.files.json_object(&state_file(root))? else {
            return Ok(None);
        };
        let state = file.value();
        let text = |value: &Value| value.as_str().map(String::from);
        let Some(phase) = text(&state["phase"]) else {
            return Err(FileError::malformed(&state_file(root), None, "phase: is missing"));
        };
        let chunk = number(&state["chunk"]["index"]).zip(number(&state["chunk"]["total"]));
        Ok((phase != "completed").then(|| WarpRun {
            project: self.project(root).name,
            path: root.into(),
            phase,
            issue: number(&state["requirement"]),
            branch: text(&state["branch"]),
            chunk: chunk.map(|(index, total)| Chunk { index, total }),
            started_at: state["session"]["started_at"].as_str().and_then(Stamp::parse),
            orphaned: number(&state["session"]["pid"]).is_some_and(is_gone),
        }))
    }

    /// The runs in this project, and in each whose dashboard is up.
    pub fn warp_runs_here(&self) -> Runs {
        let served = self.dashboards().iter().map(|dashboard| dashboard.root.as_path());
        let mut seen = std::collections::HashSet::new();
        let mut runs = Runs::default();
        for root in self.root_here().into_iter().chain(served).filter(|root| seen.insert(*root)) {
            match self.warp_run(root) {
                Ok(run) => runs.going.extend(run),
                Err(error) => runs.errors.push(error),
            }
        }
        runs
    }
}

/// `42`, `"42"` or `"#42"`.
fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.trim().trim_start_matches('#').parse().ok())
}

fn is_gone(pid: u64) -> bool {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH))
}
