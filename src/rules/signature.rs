//! What an entry of `.claude/bob.toml` can say of a diagnostic. None of it depends on where the
//! clone lies.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::claude::facts::events;
use crate::diagnostic::{Diagnostic, Family, Impact, Reach, Rule, Span};
use crate::model::bytes::digest;
use crate::model::redacted::Redacted;
use crate::syntax::front_matter::FrontMatter;
use crate::syntax::json::JsonFile;

pub struct Signature {
    pub id: &'static str,
    pub path: PathBuf,
    pub message: String,
    /// What stands above a new entry.
    pub comment: String,
    /// Of the declaration's text, its surroundings and the file that it names, so it outlasts moved
    /// lines, another layout and a reworded message.
    pub fingerprint: String,
    /// The same with its secrets, as entries that are stored already may have it.
    pub unmasked_fingerprint: String,
}

/// What makes two declarations with the same text different faults.
enum Surroundings {
    /// The keys above it, such as a hook's event, or `deny` for a rule.
    Keys(String),
    /// Nothing in its file loads or is checked, so any edit may be a new fault.
    WholeFile,
}

/// Whether a repository can declare a problem of this kind, and so let it pass.
pub fn is_for_teams(rule: &Rule) -> bool {
    rule.family.section().is_of_a_session() && rule.family != Family::Projects
}

pub struct Signer<'a> {
    root: &'a Path,
    /// `None` for a file that does not parse.
    parsed: HashMap<PathBuf, Option<JsonFile>>,
}

impl<'a> Signer<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, parsed: HashMap::new() }
    }

    /// `None` unless the repository declares it: a clone silences nothing of the machine's.
    pub fn sign(&mut self, diagnostic: &Diagnostic) -> Option<Signature> {
        let root = self.root;
        let is_own = diagnostic.reach == Reach::Project && is_for_teams(diagnostic.rule);
        let path = diagnostic.declared_in().filter(|_| is_own)?.strip_prefix(root).ok()?;
        let message = diagnostic.statement().replace(&format!("{}/", root.display()), "");
        Some(Signature {
            id: diagnostic.rule.id,
            path: path.to_owned(),
            comment: diagnostic
                .for_the_record
                .clone()
                .map_or_else(|| message.clone(), String::from),
            message,
            fingerprint: self.fingerprint(diagnostic),
            unmasked_fingerprint: self.fingerprint_as(diagnostic, str::to_owned),
        })
    }

    pub fn fingerprint(&mut self, diagnostic: &Diagnostic) -> String {
        self.fingerprint_as(diagnostic, |text| Redacted::from(text).into())
    }

    fn fingerprint_as(&mut self, diagnostic: &Diagnostic, written: fn(&str) -> String) -> String {
        let span = diagnostic.span.as_ref();
        let declaration = span.map(|span| &span.file.text[span.range.clone()]);
        let subject =
            diagnostic.subject.as_ref().and_then(|path| path.strip_prefix(self.root).ok());
        let mut text: String =
            written(declaration.unwrap_or_default()).split_whitespace().collect();
        text.extend(subject.map(Path::to_string_lossy));
        let parts = match span.map(|span| (span, self.around(diagnostic, span))) {
            None => vec![text],
            Some((_, Surroundings::Keys(keys))) => vec![keys, text],
            Some((span, Surroundings::WholeFile)) => {
                let (before, rest) = span.file.text.split_at(span.range.start);
                [before, rest].map(|half| written(half).split_ascii_whitespace().collect()).into()
            }
        };
        fingerprint(&parts.join("\0"))
    }

    fn around(&mut self, diagnostic: &Diagnostic, span: &Span) -> Surroundings {
        if span.path().extension().is_none_or(|ending| ending != "json") {
            let event = event_above(span).filter(|_| diagnostic.rule.family == Family::Hooks);
            return Surroundings::Keys(event.unwrap_or_default().to_owned());
        }
        let parse = || JsonFile::parse(Arc::clone(&span.file)).ok()?.ok();
        match self.parsed.entry(span.path().to_owned()).or_insert_with(parse) {
            Some(file) if diagnostic.impact != Impact::FileDropped => {
                let pointer = file.root().pointer_to(span.range.start);
                // A place in a list changes whenever something is put before it.
                let keys = pointer.split('/').filter(|step| step.parse::<usize>().is_err());
                Surroundings::Keys(keys.collect::<Vec<_>>().join("/"))
            }
            _ => Surroundings::WholeFile,
        }
    }
}

/// The event of a hook in front matter.
fn event_above(span: &Span) -> Option<&'static str> {
    let file = FrontMatter::read(&span.file.text).get("hooks")?.as_yaml(&span.file)?;
    let above = file
        .root()
        .get("hooks")?
        .members()
        .filter(|it| it.key_span().range.start < span.range.start);
    above.filter_map(|member| events::named(member.key())).last().map(|event| event.name)
}

fn fingerprint(text: &str) -> String {
    const DIGITS: usize = 12;
    digest(text.as_bytes())[..DIGITS].to_owned()
}
