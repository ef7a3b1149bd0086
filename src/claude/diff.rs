//! Two versions of a file as a unified diff, with its secrets masked.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::secrecy;
use crate::system::git::lines;

const CONTEXT_LINES: u32 = 2;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Hunk {
    /// The number of its first line.
    pub line: usize,
    /// Each starts with `-`, `+` or a space.
    pub lines: Vec<String>,
}

/// What makes `new` of `old`.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct TextDiff {
    pub hunks: Vec<Hunk>,
    /// What changes, where lines would not show it.
    pub summary: Option<&'static str>,
}

impl TextDiff {
    pub fn of(path: &Path, old: &[u8], new: &[u8]) -> Self {
        let said = |summary| Self { hunks: Vec::new(), summary: Some(summary) };
        if old == new {
            return Self::default();
        } else if secrecy::is_credential_file(path) {
            return said("it may hold secrets, so its lines are not shown");
        } else if lines::is_binary(old) || lines::is_binary(new) {
            return said("it is not text");
        }
        let [old, new] = [old, new].map(|bytes| secrecy::quotable(path, bytes));
        if old.text == new.text {
            return said("only the byte-order mark changes");
        } else if old.text.replace('\r', "") == new.text.replace('\r', "") {
            return said("only the line endings change");
        }
        // The real texts are compared, since a change can lie wholly inside a mask.
        let Ok(groups) = lines::hunks(&old.text, &new.text, CONTEXT_LINES) else {
            return said("it is too large to compare");
        };
        let line = |numbers: &lines::LineNumbers| match *numbers {
            (Some(number), None) => format!("-{}", old.shown_line(number)),
            (None, number) => format!("+{}", new.shown_line(number.unwrap_or(1))),
            (_, Some(number)) => format!(" {}", new.shown_line(number)),
        };
        let hunk = |group: &Vec<lines::LineNumbers>| Hunk {
            line: group.iter().find_map(|(old, new)| new.or(*old)).unwrap_or(1),
            lines: group.iter().map(line).collect(),
        };
        Self { hunks: groups.iter().map(hunk).collect(), summary: None }
    }

    pub fn is_empty(&self) -> bool {
        self.hunks.is_empty() && self.summary.is_none()
    }
}
