//! Skills, agents and commands: which there are, which load, and who hides whom.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::document::{Cost, Flaw};
use super::hooks::{self, Hook, Owner};
use super::inventory::{AuthoredFiles, AuthoredPath};
use super::origin::LayerKind;
use super::origin::Switch;
use super::secrecy::Format;
use super::{mentions, secrecy};
use crate::claude::facts::files::SKILL_FILE;
use crate::claude::permissions::pattern::Pattern;
use crate::model::file_error::FileError;
use crate::syntax::front_matter::{Field, FrontMatter, Loss};
use crate::syntax::json::JsonFile;
use crate::syntax::source::SourceFile;
use crate::syntax::source::Span;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::parallel;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ExtensionKind {
    Skill,
    Agent,
    Command,
}

/// Why a file that is meant to load does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Refusal {
    #[strum(to_string = "its file must be called SKILL.md")]
    FileName,
    #[strum(transparent)]
    FrontMatter(Loss),
    #[strum(to_string = "it has no name")]
    NoName,
    #[strum(to_string = "it has no description")]
    NoDescription,
    #[strum(to_string = "its name starts with - or holds a colon")]
    BadName,
}

#[derive(Debug)]
pub struct Extension {
    pub kind: ExtensionKind,
    /// As Claude Code names it: `git:commit` for `commands/git/commit.md`.
    pub name: String,
    pub layer: LayerKind,
    /// The file as far as its front matter goes.
    pub source: Arc<SourceFile>,
    /// It is part of someone else's checkout, so its faults are not the user's to mend.
    pub vendored: bool,
    pub front_matter: FrontMatter,
    pub refusal: Option<Refusal>,
    pub hooks: Vec<Hook>,
    pub hook_flaws: Vec<Flaw>,
    /// The entries of the home that its text names.
    pub mentions: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Extensions {
    pub found: Vec<Extension>,
    /// Files under `skills/` at a depth where nothing loads.
    pub misplaced: Vec<PathBuf>,
    pub errors: Vec<FileError>,
}

impl Extensions {
    pub fn read(
        context: &Context,
        folder: &Path,
        layer: LayerKind,
        inventory: &AuthoredFiles,
    ) -> Self {
        let mut extensions = Self::default();
        let mut wanted = Vec::new();
        for entry in &inventory.markdown {
            let relative = entry.path.strip_prefix(folder).unwrap_or(&entry.path);
            let names: Vec<_> = relative.iter().map(|name| name.to_string_lossy()).collect();
            let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
            let stem = || names[1..].join(":").trim_end_matches(".md").to_owned();
            match names[..] {
                ["agents", ..] => wanted.push((ExtensionKind::Agent, stem(), entry)),
                ["commands", ..] => wanted.push((ExtensionKind::Command, stem(), entry)),
                ["skills", skill, file] if file.eq_ignore_ascii_case(SKILL_FILE) => {
                    wanted.push((ExtensionKind::Skill, skill.to_owned(), entry));
                }
                ["skills", ..]
                    if inventory.plugins.iter().any(|root| entry.path.starts_with(root)) => {}
                ["skills", ref below @ ..] if is_misplaced_skill(context, &entry.path, below) => {
                    extensions.misplaced.push(entry.path.clone());
                }
                _ => {}
            }
        }
        extensions.add(context, layer, &wanted);
        extensions
    }

    pub(super) fn add(
        &mut self,
        context: &Context,
        layer: LayerKind,
        wanted: &[(ExtensionKind, String, &AuthoredPath)],
    ) {
        const FILES_PER_THREAD: usize = 256;
        let read = |(kind, name, file): &(ExtensionKind, String, &AuthoredPath)| {
            Ok(context
                .files
                .text(&file.path)?
                .and_then(|text| Extension::new(context, *kind, name, layer, file, &text)))
        };
        for result in parallel::map_busy(wanted, FILES_PER_THREAD, read) {
            match result {
                Ok(extension) => self.found.extend(extension),
                Err(error) => self.errors.push(error),
            }
        }
    }
}

/// A skill one level too high or too low, and not the documentation or the data of another.
fn is_misplaced_skill(context: &Context, path: &Path, below_skills: &[&str]) -> bool {
    match below_skills {
        [file] => file.chars().any(char::is_lowercase) && !file.starts_with(char::is_uppercase),
        [_, _, .., SKILL_FILE] => !path
            .ancestors()
            .nth(below_skills.len() - 1)
            .is_some_and(|top| context.files.presence(top.join(SKILL_FILE)).is_surely_there()),
        _ => false,
    }
}

impl Extension {
    /// `None` for a file that is not meant to load, such as the documentation among agents.
    fn new(
        context: &Context,
        kind: ExtensionKind,
        stem: &str,
        layer: LayerKind,
        file: &AuthoredPath,
        text: &str,
    ) -> Option<Self> {
        let front_matter = FrontMatter::read(text);
        let own_name =
            front_matter.get("name").map(Field::text).filter(|_| kind == ExtensionKind::Agent);
        let refusal = match (kind, front_matter.lost, &own_name) {
            (ExtensionKind::Skill, ..) if !file.path.ends_with(SKILL_FILE) => {
                match file.path.with_file_name(SKILL_FILE) {
                    proper
                        if context.files.is_present(&proper)
                            && context.files.is_same_file(&proper, &file.path) =>
                    {
                        None
                    }
                    proper if context.files.presence(&proper).is_surely_there() => return None,
                    _ => Some(Refusal::FileName),
                }
            }
            (ExtensionKind::Skill | ExtensionKind::Command, ..) => None,
            _ if layer == LayerKind::Plugin => None,
            _ if front_matter
                .fields
                .iter()
                .all(|field| field.key != "name" && field.key != "description") =>
            {
                return None;
            }
            (_, Some((loss, _)), _) => Some(Refusal::FrontMatter(loss)),
            (.., None) => Some(Refusal::NoName),
            _ if front_matter.get("description").is_none() => Some(Refusal::NoDescription),
            (.., Some(name)) => {
                (name.starts_with('-') || name.contains(':')).then_some(Refusal::BadName)
            }
        };
        let lines = front_matter.fields.last().map_or(1, Field::last_line);
        let head = text.split_inclusive('\n').take(lines).collect();
        let mut extension = Self {
            kind,
            name: own_name.unwrap_or_else(|| stem.to_owned()),
            layer,
            source: secrecy::source_file(context, &file.path, head, Format::FrontMatter),
            vendored: file.vendored,
            front_matter,
            refusal,
            hooks: Vec::new(),
            hook_flaws: Vec::new(),
            mentions: if layer == LayerKind::User {
                mentions::entries_in(text)
            } else {
                Vec::new()
            },
        };
        if refusal.is_none() && layer != LayerKind::Plugin {
            (extension.hooks, extension.hook_flaws) = extension.read_hooks().unwrap_or_default();
        }
        Some(extension)
    }

    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// A field that takes effect.
    pub fn field(&self, key: &str) -> Option<&Field> {
        self.front_matter.get(key).filter(|_| self.front_matter.lost.is_none())
    }

    pub fn is_hidden_from_the_model(&self) -> bool {
        self.field("disable-model-invocation").is_some_and(|field| field.text() == "true")
    }

    pub fn description_length(&self) -> usize {
        let words =
            self.field("description").into_iter().flat_map(|field| field.value.split_whitespace());
        words.map(|word| word.chars().count() + 1).sum()
    }

    /// The value of a field as YAML has it, under its key.
    pub fn yaml(&self, key: &str) -> Option<JsonFile> {
        self.field(key)?.as_yaml(&self.source)
    }

    pub fn span_of(&self, field: &Field) -> Span {
        self.source.line_span(field.line)
    }

    /// Only the `hooks` field is read as YAML.
    fn read_hooks(&self) -> Option<(Vec<Hook>, Vec<Flaw>)> {
        let field = self.field("hooks")?;
        let Some(file) = field.as_yaml(&self.source) else {
            let cause = "`hooks` is not valid YAML, as when a command starts with a quote and goes on after it";
            return Some((
                Vec::new(),
                vec![Flaw::new(self.span_of(field), cause, Cost::UnknownWord)],
            ));
        };
        let mut flaws = Vec::new();
        let hooks =
            hooks::read(file.root().get("hooks")?, self.layer, &Owner::Extension, &mut flaws);
        Some((hooks, flaws))
    }

    /// Of several with one name, the highest is used; among equals, the last.
    fn precedence(&self) -> (bool, bool, bool) {
        let (is_managed, is_users) =
            (self.layer == LayerKind::Managed, self.layer == LayerKind::User);
        match self.kind {
            ExtensionKind::Agent => (true, is_managed, !is_users),
            kind => (kind == ExtensionKind::Skill, is_managed, is_users),
        }
    }

    /// For an agent. A rule such as `Bash(git *)` stands for its whole tool, in either list.
    pub fn has_tool(&self, tool: &str) -> bool {
        let names_it = |key| {
            let items = self.field(key)?.items(|c| c == ',' || c == ' ');
            let mut patterns =
                items.iter().filter_map(|item| Pattern::parse(item.split('(').next()?).ok());
            (!items.is_empty()).then(|| patterns.any(|pattern| pattern.names(tool)))
        };
        names_it("tools") != Some(false) && names_it("disallowedTools") != Some(true)
    }
}

/// An extension as one session has it.
pub struct Listed<'a> {
    pub extension: &'a Extension,
    pub hidden_by: Option<&'a Extension>,
    /// What hides it is the same file, or a copy of it.
    pub is_duplicate: bool,
    pub disabled_by: Option<Switch>,
}

impl Listed<'_> {
    pub fn is_active(&self) -> bool {
        self.extension.refusal.is_none() && self.hidden_by.is_none() && self.disabled_by.is_none()
    }
}

pub(super) fn list<'a>(
    files: &Files,
    all: impl Iterator<Item = &'a Extension>,
    disabled_by: impl Fn(&Extension) -> Option<Switch>,
) -> Vec<Listed<'a>> {
    let all: Vec<_> = all.map(|it| (it, disabled_by(it))).collect();
    // Skills and commands share one menu.
    let key = |extension: &'a Extension| (extension.kind == ExtensionKind::Agent, &extension.name);
    let mut winners: HashMap<_, &Extension> = HashMap::with_capacity(all.len());
    for (extension, _) in all.iter().filter(|(it, off)| it.refusal.is_none() && off.is_none()) {
        let winner = winners.entry(key(extension)).or_insert(extension);
        if extension.precedence() >= winner.precedence() {
            *winner = extension;
        }
    }
    let listed = |(extension, disabled_by): (&'a Extension, Option<Switch>)| {
        let hides =
            |winner: &&Extension| extension.refusal.is_none() && !std::ptr::eq(*winner, extension);
        let hidden_by = winners.get(&key(extension)).copied().filter(hides);
        let is_duplicate = hidden_by
            .is_some_and(|it| files.have_same_bytes(extension.path(), it.path()).unwrap_or(false));
        Listed { extension, hidden_by, is_duplicate, disabled_by }
    };
    all.into_iter().map(listed).collect()
}
