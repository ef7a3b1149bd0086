//! The verdict that `bob ready` last stored in a project.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{SCHEMA, StepState};
use crate::engines::ready::StepName;
use crate::model::file_error::FileError;
use crate::model::path::folder_of;
use crate::model::time::Stamp;
use crate::project::roots::Project;
use crate::syntax::json;
use crate::system::access;
use crate::system::files::Files;
use crate::system::git::Repo;

/// Relative to the project's root.
pub const RECORD: &str = ".claude/.project-ready.json";

#[derive(Debug)]
pub struct Record {
    /// The document as it was stored.
    pub raw: Box<RawValue>,
    pub ready: bool,
    pub generated_at: Stamp,
    /// How many steps were open, if it says.
    pub open_steps: Option<usize>,
    /// It names steps as open, and `bob` can check each of them.
    is_checkable: bool,
}

impl Record {
    /// Whether it is NOT READY for a cause that no check of the project can rule out.
    pub fn stands(&self) -> bool {
        !self.ready && !self.is_checkable
    }
}

/// Only the first three are required, so that other tools can write a record.
#[derive(Deserialize)]
struct RecordFields {
    schema: String,
    ready: bool,
    generated_at: Stamp,
    steps: Option<Vec<Value>>,
}

pub fn path(root: &Path) -> PathBuf {
    root.join(RECORD)
}

/// The repository in which a verdict can be recorded, or else why none can.
pub fn repo_for<'p>(files: &Files, project: &'p Project<'_>) -> Result<&'p Repo, &'static str> {
    let path = path(&project.root);
    let repo = project.repo().ok_or("this is not a readable checkout")?;
    if !files.presence(folder_of(&path)).is_surely_a_folder() {
        Err("there is no .claude/")
    } else if !project.contains(files, folder_of(&path)) {
        Err(".claude is a link that leaves the project; bob status grades such a project each time")
    } else if access::to_replace(files, &path).is_err() {
        Err(".claude is read-only; bob status grades such a project each time")
    } else {
        Ok(repo)
    }
}

pub fn read(files: &Files, root: &Path) -> Result<Option<Record>, FileError> {
    let path = path(root);
    let Some(text) = files.text(&path)? else { return Ok(None) };
    let fields: RecordFields = json::parse(&path, &text)?;
    if fields.schema != SCHEMA {
        return Err(FileError::malformed(&path, None, format!("not a {SCHEMA} record")));
    }
    let is_open = |step: &&Value| json::convert(&step["state"]).is_ok_and(StepState::is_open);
    let open: Vec<_> = fields.steps.iter().flatten().filter(is_open).collect();
    Ok(Some(Record {
        raw: json::parse(&path, &text)?,
        ready: fields.ready,
        generated_at: fields.generated_at,
        is_checkable: !open.is_empty()
            && open.iter().all(|step| json::convert::<StepName>(&step["name"]).is_ok()),
        open_steps: Some(open.len()).filter(|&open| open > 0),
    }))
}

/// The record, if it can be read and is NOT READY.
pub fn not_ready(files: &Files, root: &Path) -> Option<Record> {
    read(files, root).ok()?.filter(|record| !record.ready)
}
