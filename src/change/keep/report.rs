//! The `bob-keep/1` document.

use super::objection::LeftOutReason;
use crate::change::report::Changes;
use crate::model::path::DocPath;
use crate::model::redacted::Redacted;
use crate::model::shell::ShellLine;
use crate::model::text::count;
use crate::model::text::joined;
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::syntax::source::Location;
use schemars::JsonSchema;
use serde::Serialize;
use std::path::Path;

pub const SCHEMA: &str = "bob-keep/1";

#[derive(Debug, Serialize, JsonSchema)]
pub struct Keeping {
    pub(super) schema: &'static str,
    pub(super) generated_at: Stamp,
    pub home: DocPath,
    pub source: DocPath,
    /// Drift when an edit could not be kept.
    pub verdict: Verdict,
    #[serde(flatten)]
    pub changes: Changes,
    pub left_out: Vec<LeftOut>,
    /// The deny rules, ask rules and blocking hooks that the source loses, because they were removed here.
    pub lifted_rules: Vec<Redacted>,
    /// The MCP servers in `~/.claude.json`, which is never kept.
    pub servers_left: Vec<Redacted>,
    /// The line that commits the changes.
    pub commit: Option<ShellLine>,
    /// The source has changes that the home still lacks.
    pub needs_deploy: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LeftOut {
    pub path: DocPath,
    /// The settings concerned; empty where the whole file is.
    pub keys: Vec<String>,
    pub reason: LeftOutReason,
    /// `bob doctor` goes on reporting it.
    pub is_drift: bool,
    /// It is an edit of something that the source has.
    pub is_edit: bool,
    /// How many single values of those `keys` are left out, such as rules or variables.
    pub values: usize,
    /// Where the secret is.
    pub secret: Option<Location>,
    /// What would follow on a new machine.
    pub harm: Option<Redacted>,
    /// The command that shares it, where that is for the user to decide.
    pub share: Option<ShellLine>,
}

impl LeftOut {
    pub(super) fn new(path: &Path, reason: LeftOutReason, is_drift: bool) -> Self {
        let (keys, values, secret, harm, share) = Default::default();
        Self {
            path: path.into(),
            keys,
            reason,
            is_drift,
            is_edit: is_drift,
            values,
            secret,
            harm,
            share,
        }
    }

    pub(super) fn harmful(path: &Path, harm: Redacted) -> Self {
        Self { harm: Some(harm), ..Self::new(path, LeftOutReason::Harmful, true) }
    }

    /// Where the home is the checkout, there is nothing to copy.
    pub(super) fn unshared(home: &Path, relative: &Path, is_in_source: bool) -> Self {
        let path = home.join(relative);
        let share = match is_in_source {
            true => ShellLine::new("git -C").path(home).syntax("add --").arg(relative),
            false => ShellLine::new("bob keep").path(&path),
        };
        Self { share: Some(share), ..Self::new(&path, LeftOutReason::Unshared, false) }
    }

    /// `1 value in permissions`; empty where the whole file is left out.
    pub fn part(&self) -> String {
        if self.keys.is_empty() {
            String::new()
        } else {
            format!("{} in {}", count(self.values, "value"), joined(&self.keys))
        }
    }

    pub fn cause(&self) -> String {
        match (&self.secret, &self.harm, &self.share) {
            (Some(secret), ..) => {
                let place = match secret.line.filter(|_| secret.path == self.path) {
                    Some(line) => format!("line {line}"),
                    None => secret.to_string(),
                };
                format!("{place} seems to hold a secret; remove it, or read it from a variable")
            }
            (_, Some(harm), _) => format!("{}: {harm}", self.reason),
            (.., Some(share)) => {
                format!("{}; if your other machines need it, run {share}", self.reason)
            }
            _ => self.reason.to_string(),
        }
    }
}
