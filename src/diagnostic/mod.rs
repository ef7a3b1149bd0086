//! Problems as data. A rule raises a `Diagnostic`; `group_findings` turns those into the `Finding`s that
//! documents and screens show.

mod finding;
mod fix;
mod preferences;
mod remedy;
mod rule;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

pub use self::finding::{Finding, Severity, group_findings};
pub use self::fix::{Fix, Op, Safety};
pub use self::preferences::{Ignore, Ignored, Preferences};
pub use self::remedy::{Remedy, bob_fix};
pub use self::rule::{Family, Fixture, HostSection, Reporter, Rule, Upstream};
use crate::model::file_error::{FileError, Problem};
use crate::model::redacted::{Redacted, redacted};
pub use crate::syntax::source::{Location, Span};

/// What follows from a problem, worst first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Impact {
    /// Prompts or tool calls are refused, or Claude Code does not start.
    Blocked,
    /// A whole settings file is ignored.
    FileDropped,
    /// A deny or ask rule, or a hook that could block, does nothing.
    Unprotected,
    NotLoaded,
    Outdated,
    Advice,
}

/// Whose files have the problem, and where it shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Reach {
    /// The user's or the machine's files, in every folder.
    #[default]
    Everywhere,
    /// Those files, but only in this project.
    Here,
    /// The project's own files.
    Project,
}

/// One problem, as a rule saw it.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: &'static Rule,
    pub message: Redacted,
    pub impact: Impact,
    /// What follows from it, in words.
    pub effect: Option<Redacted>,
    /// It cannot be intended, and depends on nothing unseen. Otherwise it is a note.
    pub certain: bool,
    /// The declaration at fault.
    pub span: Option<Span>,
    /// Where that is, also when there is no text to point at.
    pub location: Option<Location>,
    /// The file that `message` names, when that is not the one with the declaration.
    pub subject: Option<PathBuf>,
    /// The topmost folder above `subject` that does not exist either.
    pub absent_folder: Option<PathBuf>,
    /// Other declarations that take part, each with its role.
    pub related: Vec<(Span, &'static str)>,
    pub help: Option<Redacted>,
    /// One line of what a program printed. It is shown to the user, and never passed on or stored.
    pub said: Option<Redacted>,
    /// The text that belongs in `span`'s place.
    pub replacement: Option<String>,
    /// What a person pastes.
    pub remedy: Option<Remedy>,
    /// What `bob fix` does.
    pub fix: Option<Fix>,
    /// Why the usual fix is not offered.
    pub unfixable: Option<Redacted>,
    /// The last `bob fix` tried its fix, and could not prove it.
    pub was_refused: bool,
    pub reach: Reach,
    /// Its owner can rarely act on it, so a screen has it only with `--verbose`.
    pub quiet: bool,
    /// Set where the project's `.claude/bob.toml` lets it pass.
    pub ignored: Option<Ignored>,
    /// What the ledger and `.claude/bob.toml` hold in the place of a message that quotes an allow rule.
    pub for_the_record: Option<Redacted>,
    group: Option<Group>,
}

/// What makes several diagnostics of one rule the same problem.
#[derive(Clone, Debug)]
struct Group {
    key: String,
    /// This one's entry in the list of those affected.
    name: Redacted,
    /// The message for two or more, to follow their number: `files are missing`.
    plural: Redacted,
}

impl Rule {
    /// A problem with the declaration at `span`, which a person can edit.
    pub fn at(&'static self, span: &Span, message: impl Into<Redacted>) -> Diagnostic {
        self.says(message).declared_at(span)
    }

    /// A problem with the file at `path`, which `message` names.
    pub fn about(&'static self, path: &Path, message: impl Into<Redacted>) -> Diagnostic {
        Diagnostic { subject: Some(path.to_owned()), ..self.says(message) }
    }

    /// It is advice until it is given an impact.
    pub fn says(&'static self, message: impl Into<Redacted>) -> Diagnostic {
        Diagnostic {
            rule: self,
            message: message.into(),
            impact: Impact::Advice,
            effect: None,
            certain: true,
            span: None,
            location: None,
            subject: None,
            absent_folder: None,
            related: Vec::new(),
            help: None,
            said: None,
            replacement: None,
            remedy: None,
            fix: None,
            unfixable: None,
            was_refused: false,
            reach: Reach::default(),
            quiet: false,
            ignored: None,
            for_the_record: None,
            group: None,
        }
    }
}

impl FileError {
    /// This error as a problem that a person has to mend.
    pub fn diagnostic(&self, rule: &'static Rule) -> Diagnostic {
        let remedy = match self.problem {
            Problem::Malformed(_) => Remedy::edit(&self.path, self.line.unwrap_or(1)),
            _ => Remedy::inspect(&self.path),
        };
        let mut diagnostic = rule.says(self.problem.to_string()).with_remedy(remedy);
        diagnostic.location = Some(Location {
            line: self.line,
            column: self.column,
            ..Location::of_file(&self.path)
        });
        diagnostic
    }
}

impl Diagnostic {
    pub fn declared_at(self, span: &Span) -> Self {
        let remedy = self.remedy.or_else(|| Some(Remedy::edit(span.path(), span.line())));
        Self { span: Some(span.clone()), location: Some(span.location()), remedy, ..self }
    }

    pub fn so(self, impact: Impact, effect: impl Into<Redacted>) -> Self {
        Self { impact, effect: Some(effect.into()), ..self }
    }

    /// Like `so`, unless something more exact is known.
    pub fn or_so(self, impact: Impact, effect: impl Into<Redacted>) -> Self {
        if self.effect.is_some() { self } else { self.so(impact, effect) }
    }

    /// For a message that already says what follows.
    pub fn with_impact(self, impact: Impact) -> Self {
        Self { impact, ..self }
    }

    pub fn note(self) -> Self {
        self.note_if(true)
    }

    pub fn note_if(self, doubtful: bool) -> Self {
        Self { certain: self.certain && !doubtful, ..self }
    }

    /// It is in somebody else's files: a note, and on the screen only where a protection is lost.
    pub fn of_another(self) -> Self {
        Self {
            certain: false,
            quiet: self.quiet || !self.is_drift() || self.impact > Impact::Unprotected,
            fix: None,
            ..self
        }
    }

    pub fn quiet_if(self, quiet: bool) -> Self {
        Self { quiet, ..self }
    }

    pub fn help(self, help: impl Into<Redacted>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// What to write in the declaration's place, where that is known.
    pub fn instead(self, replacement: Option<String>, safety: Safety) -> Self {
        let edit = self.span.clone().zip(replacement.clone());
        Self {
            replacement,
            fix: edit.map(|(span, text)| Fix::new(safety, Op::Edit(span, text))),
            ..self
        }
    }

    pub fn with_fix(self, fix: impl Into<Option<Fix>>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    pub fn see_also(mut self, span: &Span, role: &'static str) -> Self {
        self.related.push((span.clone(), role));
        self
    }

    pub fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// Marks this as one instance, called `name`, of the cause `key`. Several distinct instances
    /// are reported once, as `{number} {plural}: {names}`.
    pub fn one_of(
        self,
        key: impl Display,
        name: impl Display,
        plural: impl Into<Redacted>,
    ) -> Self {
        let group =
            Group { key: key.to_string(), name: redacted!("{name}"), plural: plural.into() };
        Self { group: Some(group), ..self }
    }

    /// `cause; effect`, without the place.
    pub fn statement(&self) -> Redacted {
        match &self.effect {
            Some(effect) => self.message.clone().and("; ").and(effect),
            None => self.message.clone(),
        }
    }

    /// The key that it was given in `one_of`.
    pub fn cause(&self) -> Option<&str> {
        self.group.as_ref().map(|group| group.key.as_str())
    }

    /// The file that it is about.
    pub fn path(&self) -> Option<&Path> {
        self.subject.as_deref().or(self.location.as_ref().map(|location| &*location.path))
    }

    /// The file with the declaration, or else the one that it is about.
    pub fn declared_in(&self) -> Option<&Path> {
        self.location.as_ref().map(|location| &*location.path).or(self.subject.as_deref())
    }

    pub fn section(&self) -> HostSection {
        if self.reach == Reach::Project { HostSection::Project } else { self.rule.family.section() }
    }

    pub fn is_drift(&self) -> bool {
        self.certain && self.impact != Impact::Advice
    }

    /// Whether a bare `bob fix` mends it.
    pub fn is_fixable(&self) -> bool {
        self.is_drift() && self.fix.as_ref().is_some_and(|fix| fix.safety == Safety::Safe)
    }

    /// Equal for two diagnostics that say the same about the same place.
    pub fn identity(&self) -> (&'static str, Option<&Location>, Option<&Path>, &str, bool) {
        (self.rule.id, self.location.as_ref(), self.path(), &self.message, self.is_drift())
    }
}
