//! `.claude/bob.toml`: the findings that a team has agreed to live with.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::signature::{Signature, Signer};
use crate::diagnostic::Impact;
use crate::diagnostic::Reporter;
use crate::diagnostic::{Diagnostic, Ignored, Reach};
use crate::model::ci_log::defused_words;
use crate::model::file_error::FileError;
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::model::text::nearest;
use crate::model::text::position;
use crate::syntax::source::SourceFile;
use crate::syntax::toml::explain;

rules! { Settings;
    INVALID = "ignore-invalid" {
        summary: "A project's .claude/bob.toml does not load",
        explanation: "The file holds `[[ignore]]` entries and nothing else. While it has a mistake, none of them \
            applies. A note in `bob doctor`, and an error in `bob lint`.",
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
struct TeamFile {
    #[serde(default)]
    ignore: Vec<Spanned<TeamIgnore>>,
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

pub struct TeamIgnores {
    root: PathBuf,
    text: String,
    entries: Vec<Spanned<TeamIgnore>>,
}

impl TeamIgnores {
    pub fn parse(root: &Path, text: String) -> Result<Self, FileError> {
        let error_at = |offset, cause: &str| {
            let (line, _) = position(&text, offset);
            FileError::malformed(&root.join(TEAM_FILE), Some(line), shown(cause))
        };
        let TeamFile { ignore: entries } = toml::from_str(&text).map_err(|error| {
            let cause = match error.message().ends_with("expected `ignore`") {
                true => "this file holds only [[ignore]] entries".to_owned(),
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
        Ok(Self { root: root.to_owned(), text, entries })
    }

    /// Marks the `diagnostics` that an entry matches, and returns a note for each idle entry.
    pub fn apply(&self, diagnostics: &mut [Diagnostic]) -> Vec<Diagnostic> {
        let mut is_used = vec![false; self.entries.len()];
        let mut signer = Signer::new(&self.root);
        for diagnostic in diagnostics.iter_mut().filter(|_| !self.entries.is_empty()) {
            let Some(own) = signer.sign(diagnostic) else { continue };
            let entries = self.entries.iter().map(Spanned::get_ref).zip(&mut is_used);
            let mut open = entries.filter(|(entry, used)| entry.fingerprint.is_none() || !**used);
            if let Some((entry, used)) = open.find(|(entry, _)| entry.matches(&own)) {
                *used = true;
                let reason = entry.reason.as_deref().map_or(format!("in {TEAM_FILE}"), shown);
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

/// Text from the file, which any command may print into a CI log.
fn shown(text: &str) -> String {
    defused_words(&Redacted::from(text))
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

/// Applies a project's file, or says why it does not load.
pub fn honour(file: Result<TeamIgnores, FileError>, diagnostics: &mut Vec<Diagnostic>) {
    match file {
        Ok(ignores) => drop(ignores.apply(diagnostics)),
        Err(error) => {
            let mut note =
                error.diagnostic(&INVALID).help("until then, none of its entries applies");
            note.reach = Reach::Project;
            diagnostics.push(note);
        }
    }
}
