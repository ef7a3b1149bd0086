//! The `bob-deploy/1` document.

use crate::change::report::{Action, Changed, Changes};
use crate::claude::diff::TextDiff;
use crate::dotfiles::drift::{Change, Comparison, Difference};
use crate::dotfiles::merge::Merge;
use crate::dotfiles::merge::Version;
use crate::model::path::DocPath;
use crate::model::redacted::Redacted;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::project::Machine;
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::Path;

pub const SCHEMA: &str = "bob-deploy/1";

/// What a deploy did, or would do.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Deployment {
    pub(super) schema: &'static str,
    pub(super) generated_at: Stamp,
    pub home: DocPath,
    pub source: DocPath,
    pub dry_run: bool,
    /// Drift when something is left alone; error when something could not be read or written.
    pub verdict: Verdict,
    pub changes: Vec<Applied>,
    /// What was left alone for a person to decide.
    pub edits: Vec<LeftAlone>,
    /// With `--save-only`, the files that were saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<Vec<DocPath>>,
    /// The folder that holds what was replaced or removed.
    pub saved_in: Option<DocPath>,
    pub errors: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Applied {
    pub path: DocPath,
    /// What was wrong with it.
    pub was: Change,
    pub action: Action,
    /// The settings keys that changed; empty where the whole file did.
    pub keys: Vec<String>,
    /// The deny rules, ask rules and blocking hooks that went, because the source has removed them.
    pub lifted_rules: Vec<Redacted>,
    #[serde(skip)]
    pub diff: TextDiff,
}

impl Applied {
    /// `same_file` are the differences that were mended, all of one file.
    pub(super) fn of(changed: Changed, same_file: &[&Difference], comparison: &Comparison) -> Self {
        let Changed { path, action, diff, .. } = changed;
        let relative = &same_file[0].relative;
        let keys: BTreeSet<_> = same_file.iter().flat_map(|found| found.keys.clone()).collect();
        let settings = comparison.merges.get(relative).and_then(Merge::settings);
        let lifted = settings.map(|it| {
            it.lifted(Version::Source, |delta| delta.is_incoming() && delta.harm.is_none())
        });
        Self {
            path: if action == Action::Link { path } else { comparison.home.join(relative).into() },
            was: same_file[same_file.len() - 1].change,
            action,
            keys: keys.into_iter().collect(),
            lifted_rules: lifted.unwrap_or_default(),
            diff,
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LeftAlone {
    pub path: DocPath,
    /// `edited`, or the change that is held back.
    pub was: Change,
    pub keys: Vec<String>,
    /// Why it is held back, or that the two sides conflict.
    pub reason: Option<String>,
}

impl Deployment {
    pub(super) fn new(
        machine: &Machine<'_>,
        source: &Path,
        changes: Changes,
        edits: Vec<LeftAlone>,
    ) -> Self {
        Self {
            schema: SCHEMA,
            generated_at: machine.context.now,
            home: machine.context.home.as_path().into(),
            source: source.into(),
            dry_run: changes.dry_run,
            verdict: changes.verdict(!edits.is_empty()),
            changes: Vec::new(),
            edits,
            saved: None,
            saved_in: changes.saved_in,
            errors: changes.errors,
        }
    }
}
