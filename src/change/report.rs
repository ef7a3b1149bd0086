//! What a plan does to files, as documents and screens show it.

use schemars::JsonSchema;
use serde::Serialize;

use super::apply::{Failure, Transaction};
use crate::claude::diff::TextDiff;
use crate::model::change::{FileChange, FileState};
use crate::model::path::DocPath;
use crate::model::verdict::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    /// A new file.
    Copy,
    Link,
    Update,
    Chmod,
    Remove,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Changed {
    pub path: DocPath,
    pub action: Action,
    /// Where a new symlink leads.
    pub target: Option<DocPath>,
    pub diff: TextDiff,
}

impl Changed {
    /// `None` for a folder, which only comes and goes with its files.
    pub fn of(FileChange { path, before, after }: &FileChange) -> Option<Self> {
        let (action, target) = match (before, after) {
            (_, FileState::Link(target)) => (Action::Link, Some(target.into())),
            (_, FileState::Folder { .. }) | (FileState::Folder { .. }, FileState::Absent) => {
                return None;
            }
            (_, FileState::Absent) => (Action::Remove, None),
            (FileState::File { .. }, _) if before.bytes() == after.bytes() => (Action::Chmod, None),
            (FileState::File { .. }, _) => (Action::Update, None),
            _ => (Action::Copy, None),
        };
        let diff = before.bytes().zip(after.bytes()).map(|(old, new)| TextDiff::of(path, old, new));
        Some(Self { path: path.into(), action, target, diff: diff.unwrap_or_default() })
    }
}

/// What a run did to files, or would do.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Changes {
    pub dry_run: bool,
    pub changes: Vec<Changed>,
    /// The folder that holds what was replaced or removed.
    pub saved_in: Option<DocPath>,
    pub errors: Vec<String>,
    /// The `changes` with their whole contents.
    #[serde(skip)]
    pub(super) made: Vec<FileChange>,
    /// Someone else wrote one of the files during the run.
    #[serde(skip)]
    is_overtaken: bool,
    #[serde(skip)]
    has_failed: bool,
}

impl Changes {
    pub fn new(dry_run: bool) -> Self {
        Self { dry_run, ..Self::default() }
    }

    /// Carries `changes` out, unless there is no transaction, and says of each whether it was made.
    pub(super) fn make(
        &mut self,
        transaction: Option<&mut Transaction<'_>>,
        changes: &[FileChange],
    ) -> Vec<bool> {
        let results = transaction
            .map_or_else(|| vec![Ok(()); changes.len()], |transaction| transaction.apply(changes));
        for (change, result) in changes.iter().zip(&results) {
            match result {
                Ok(()) => {
                    self.changes.extend(Changed::of(change));
                    self.made.push(change.clone());
                }
                Err(Failure::File(error)) => self.fail(error),
                Err(left) => {
                    self.errors.push(left.to_string());
                    self.is_overtaken = true;
                }
            }
        }
        results.iter().map(Result::is_ok).collect()
    }

    pub fn fail(&mut self, error: impl ToString) {
        let error = error.to_string();
        self.has_failed = true;
        if self.errors.last() != Some(&error) {
            self.errors.push(error);
        }
    }

    pub fn verdict(&self, is_something_left: bool) -> Verdict {
        if self.has_failed {
            Verdict::Error
        } else {
            Verdict::drift_if(is_something_left || self.is_overtaken)
        }
    }
}
