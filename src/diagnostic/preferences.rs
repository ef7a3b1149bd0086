//! What the user has chosen about findings.

use super::Diagnostic;
use crate::model::redacted::{Redacted, redacted};
use crate::model::shell::ShellLine;
use crate::model::text::with_tilde;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Ignored {
    pub reason: Option<String>,
}

/// `[[ignore]]` in the config: a matching finding becomes a note.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ignore {
    pub id: String,
    /// The whole path of its file, which may start with `~`.
    path: Option<String>,
    contains: Option<String>,
    reason: Option<String>,
}

/// What the user has chosen about findings.
pub struct Preferences<'a> {
    pub ignores: Vec<&'a Ignore>,
    pub user_home: &'a Path,
    pub editor: ShellLine,
}

impl Preferences<'_> {
    pub(super) fn ignoring(&self, diagnostic: &Diagnostic) -> Option<Ignored> {
        if diagnostic.ignored.is_some() {
            return diagnostic.ignored.clone();
        }
        let mentions = |wanted: &str| {
            let path = diagnostic.path().map(|path| path.display().to_string());
            path.into_iter().chain([sentence(diagnostic).into()]).any(|text| {
                text.contains(wanted) || with_tilde(&text, self.user_home).contains(wanted)
            })
        };
        let is_at = |wanted: &str| {
            let path = diagnostic.path().map(|path| path.display().to_string());
            path.is_some_and(|path| path == wanted || with_tilde(&path, self.user_home) == wanted)
        };
        let ignore = self.ignores.iter().find(|ignore| {
            ignore.id == diagnostic.rule.id
                && ignore.path.as_deref().is_none_or(is_at)
                && ignore.contains.as_deref().is_none_or(mentions)
        })?;
        Some(Ignored { reason: ignore.reason.clone() })
    }

    pub fn ignores(&self, diagnostic: &Diagnostic) -> bool {
        self.ignoring(diagnostic).is_some()
    }

    pub fn counts_as_drift(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.is_drift() && !self.ignores(diagnostic)
    }
}

/// `file:line: cause; effect`. A message that names its own subject needs no place before it.
pub(super) fn sentence(diagnostic: &Diagnostic) -> Redacted {
    let place = match (&diagnostic.subject, &diagnostic.location) {
        (None, Some(location)) => redacted!("{location}: "),
        _ => Redacted::default(),
    };
    place.and(diagnostic.statement())
}
