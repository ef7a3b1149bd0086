//! `.claude/bob.toml`: the findings that a team has agreed to live with, and the verdicts that it relies on.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::expectations;
use super::expectations::printable;
use super::signature::{Signature, Signer};
use crate::claude::Setup;
use crate::diagnostic::Impact;
use crate::diagnostic::Reporter;
use crate::diagnostic::{Diagnostic, Ignored};
use crate::model::expectation::Expectation;
use crate::model::file_error::FileError;
use crate::model::redacted::redacted;
use crate::model::spelling::nearest;
use crate::model::text::position;
use crate::project::Checked;
use crate::syntax::source::SourceFile;
use crate::syntax::toml::explain;

rules! { Settings;
    INVALID = "ignore-invalid" {
        summary: "A project's .claude/bob.toml does not load",
        explanation: "The file holds `[[ignore]]` and `[[expect]]` entries, and nothing else. While it has a mistake, none of them \
            applies. In `bob doctor` a note, or a problem if it has \
            expectations; an error in `bob lint`.",
        fix: "Correct the line that the finding names. Everything else belongs in your own config.",
        fires: [File(".claude/bob.toml", "[[ignore]]\nid = \"hook-mising\"\n")],
        sound: [File(".claude/bob.toml", "[[ignore]]\nid = \"hook-missing\"\n")],
    }
    UNUSED = "ignore-unused" {
        summary: "An entry in .claude/bob.toml matches nothing",
        explanation: "Its problem is gone, and the entry would hide the problem's return. A note of `bob lint`.",
        fix: "Remove the entry.",
        fires: [File("CLAUDE.md", ""), File(".claude/bob.toml", "[[ignore]]\nid = \"hook-missing\"\n"),
                Commit("~/shop"),
                ReportedBy(Reporter::Lint)],
        sound: [File(".claude/bob.toml", ""), Commit("~/shop")],
    }
}

pub const TEAM_FILE: &str = ".claude/bob.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TeamFields {
    #[serde(default)]
    ignore: Vec<Spanned<TeamIgnore>>,
    #[serde(default)]
    expect: Vec<Spanned<Expectation>>,
}

/// A finding must meet every condition that is given.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TeamIgnore {
    id: String,
    /// The file or folder with the declaration, from the repository's root.
    path: Option<PathBuf>,
    contains: Option<String>,
    /// With this, the entry stands for one finding only, so that a copy of it is new.
    fingerprint: Option<String>,
    reason: Option<String>,
}

pub struct TeamFile {
    root: PathBuf,
    text: String,
    entries: Vec<Spanned<TeamIgnore>>,
    expectations: Vec<Spanned<Expectation>>,
}

impl TeamFile {
    pub fn parse(root: &Path, text: String) -> Result<Self, FileError> {
        let error_at = |offset, cause: &str| {
            let (line, _) = position(&text, offset);
            FileError::malformed(&root.join(TEAM_FILE), Some(line), printable(cause))
        };
        let TeamFields { ignore: entries, expect: expectations } =
            toml::from_str(&text).map_err(|error| {
                let cause = match error.message().ends_with("expected `ignore` or `expect`") {
                    true => "this file holds only [[ignore]] and [[expect]] entries".to_owned(),
                    false => explain(error.message()),
                };
                error_at(error.span().map_or(0, |span| span.start), &cause)
            })?;
        let ids = super::ids();
        if let Some(entry) = entries.iter().find(|entry| !ids.contains(&&*entry.get_ref().id)) {
            let id = &entry.get_ref().id;
            let (right, _) = nearest(id, ids).unwrap_or_default();
            let cause = format!("no finding has the id `{id}`; the nearest is `{right}`");
            return Err(error_at(entry.span().start, &cause));
        }
        Ok(Self { root: root.to_owned(), text, entries, expectations })
    }

    pub fn has_expectations(&self) -> bool {
        !self.expectations.is_empty()
    }

    pub fn check_expectations(&self, setup: &Setup<'_>) -> Checked {
        expectations::check(setup, &self.root.join(TEAM_FILE), &self.text, &self.expectations)
    }

    /// Marks the `diagnostics` that an entry matches, and returns a note for each idle entry.
    pub fn apply(&self, diagnostics: &mut [Diagnostic]) -> Vec<Diagnostic> {
        let mut is_used = vec![false; self.entries.len()];
        let mut signer = Signer::new(&self.root);
        for diagnostic in diagnostics
            .iter_mut()
            .filter(|it| !self.entries.is_empty() && *it.rule != expectations::UNMET)
        {
            let Some(own) = signer.sign(diagnostic) else { continue };
            let entries = self.entries.iter().map(Spanned::get_ref).zip(&mut is_used);
            let mut open = entries.filter(|(entry, used)| entry.fingerprint.is_none() || !**used);
            if let Some((entry, used)) = open.find(|(entry, _)| entry.matches(&own)) {
                *used = true;
                let reason = entry.reason.as_deref().map_or(format!("in {TEAM_FILE}"), printable);
                diagnostic.ignored = Some(Ignored { reason: Some(reason) });
            }
        }
        let file = SourceFile::new(&self.root.join(TEAM_FILE), self.text.clone(), None);
        let note = |(entry, _): (&Spanned<TeamIgnore>, bool)| {
            let message = redacted!("this entry for {} matches nothing", entry.get_ref().id);
            UNUSED.at(&file.span(entry.span()), message).help("remove it")
        };
        // What a dropped file declares is only out of sight.
        let dropped = diagnostics
            .iter()
            .filter(|it| it.impact == Impact::FileDropped)
            .filter_map(Diagnostic::declared_in);
        let dropped: Vec<_> =
            dropped.filter_map(|path| path.strip_prefix(&self.root).ok()).collect();
        let is_hidden = |entry: &TeamIgnore| {
            dropped.iter().any(|file| entry.path.as_ref().is_none_or(|path| file.starts_with(path)))
        };
        self.entries
            .iter()
            .zip(is_used)
            .filter(|(entry, used)| !used && !is_hidden(entry.get_ref()))
            .map(note)
            .collect()
    }
}

impl TeamIgnore {
    fn matches(&self, found: &Signature) -> bool {
        let is_in = |path: &Path| found.path.starts_with(path.strip_prefix(".").unwrap_or(path));
        let is_mentioned = |text: &str| {
            found.message.contains(text) || found.path.to_string_lossy().contains(text)
        };
        self.id == found.id
            && self.fingerprint.as_deref().is_none_or(|wanted| {
                found.fingerprint == wanted || found.unmasked_fingerprint == wanted
            })
            && self.path.as_deref().is_none_or(is_in)
            && self.contains.as_deref().is_none_or(is_mentioned)
    }
}

/// What stands for the file where it does not load. `text` is what it holds.
pub fn invalid(error: &FileError, text: &str) -> Diagnostic {
    let impact =
        if text.lines().any(|line| line.trim_start_matches([' ', '\t', '[']).starts_with("expect"))
        {
            Impact::NotLoaded
        } else {
            Impact::Advice
        };
    error.diagnostic(&INVALID).with_impact(impact).help("until then, none of its entries applies")
}
