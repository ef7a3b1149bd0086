//! Skills, agents and commands: which there are, and whether each loads.

use std::path::{Path, PathBuf};

use super::Checked;
use super::front_matter::FrontMatter;
use super::hooks::Hook;
use super::inventory::{Entry, Inventory};
use crate::model::finding::{Consequence, Finding, Id, Remedy};
use crate::model::path::name_of;
use crate::system::parallel;
use crate::system::read::{self, FileError};

const SKILL_FILE: &str = "SKILL.md";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Skill,
    Agent,
    Command,
}

#[derive(Debug)]
pub struct Extension {
    pub kind: Kind,
    /// Its folder's or file's name, which is how its author knows it.
    pub name: String,
    pub path: PathBuf,
    /// It is part of someone else's checkout, so its faults are not the user's to mend.
    vendored: bool,
    front_matter: FrontMatter,
}

#[derive(Debug, Default)]
pub struct Extensions {
    pub found: Vec<Extension>,
    misplaced: Vec<Finding>,
    errors: Vec<FileError>,
}

impl Extensions {
    pub fn read(folder: &Path, inventory: &Inventory) -> Self {
        const FILES_PER_THREAD: usize = 256;
        let mut extensions = Self::default();
        let mut files = Vec::new();
        for entry in &inventory.markdown {
            let relative = entry.path.strip_prefix(folder).unwrap_or(&entry.path);
            let names: Vec<_> = relative.iter().map(|name| name.to_string_lossy()).collect();
            let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
            let stem = || names[1..].join("/").trim_end_matches(".md").to_owned();
            match names[..] {
                ["agents", ..] => files.push((Kind::Agent, stem(), entry)),
                ["commands", ..] => files.push((Kind::Command, stem(), entry)),
                ["skills", skill, file] if file.eq_ignore_ascii_case(SKILL_FILE) => {
                    files.push((Kind::Skill, skill.to_owned(), entry));
                }
                ["skills", ref below @ ..] => {
                    extensions.misplaced.extend(misplaced_skill(&entry.path, below))
                }
                _ => {}
            }
        }
        let read = |(kind, name, Entry { path, vendored }): &(Kind, String, &Entry)| {
            let extension = |text: String| Extension {
                kind: *kind,
                name: name.clone(),
                path: path.clone(),
                vendored: *vendored,
                front_matter: FrontMatter::read(&text),
            };
            Ok(read::text(path)?.map(extension))
        };
        for result in parallel::map_busy(&files, FILES_PER_THREAD, read) {
            match result {
                Ok(extension) => {
                    extensions.found.extend(extension.filter(Extension::is_meant_to_load))
                }
                Err(error) => extensions.errors.push(error),
            }
        }
        extensions
    }

    pub fn check(&self) -> Checked {
        let findings =
            self.found.iter().filter_map(Extension::fault).chain(self.misplaced.iter().cloned());
        Checked { findings: findings.collect(), errors: self.errors.clone() }
    }
}

/// A skill one level too high or too low. It may be documentation or a vendored pack, so it is a note.
fn misplaced_skill(path: &Path, below_skills: &[&str]) -> Option<Finding> {
    let is_misplaced = match below_skills {
        [file] => {
            file.chars().any(char::is_lowercase) && !file.starts_with(|c: char| c.is_uppercase())
        }
        [_, _, .., SKILL_FILE] => !path
            .ancestors()
            .nth(below_skills.len() - 1)
            .is_some_and(|top| top.join(SKILL_FILE).exists()),
        _ => false,
    };
    is_misplaced.then(|| {
        let message = format!(
            "{} does not load: a skill belongs at skills/<name>/{SKILL_FILE}",
            path.display()
        );
        let plural =
            format!("files are not at skills/<name>/{SKILL_FILE}, so they do not load as skills");
        Finding::note(Id::SkillNotLoaded, message).at(path).one_of(
            "misplaced",
            below_skills.join("/"),
            plural,
        )
    })
}

impl Extension {
    /// Documentation sits among agents, and a skill may have a second, lower-case copy of its file.
    fn is_meant_to_load(&self) -> bool {
        let has = |key| self.front_matter.fields.iter().any(|field| field.key == key);
        match self.kind {
            Kind::Agent => has("name") || has("description"),
            Kind::Command => !self.name.eq_ignore_ascii_case("readme"),
            Kind::Skill if self.path.ends_with(SKILL_FILE) => true,
            Kind::Skill => {
                let proper = self.path.with_file_name(SKILL_FILE);
                !proper.exists() || read::lead_to_same(&proper, &self.path)
            }
        }
    }

    /// Why Claude Code does not load this, or loads only part of it.
    pub fn fault(&self) -> Option<Finding> {
        let fault = match self.kind {
            Kind::Skill => self.skill_fault(),
            Kind::Agent => self.agent_fault(),
            Kind::Command => None,
        };
        fault.map(|fault| fault.note_if(self.vendored))
    }

    fn skill_fault(&self) -> Option<Finding> {
        let (name, path) = (&self.name, &self.path);
        let proper = path.with_file_name(SKILL_FILE);
        if *path != proper && !proper.exists() {
            let message = format!(
                "skill {name} does not load: {} must be called {SKILL_FILE}",
                name_of(path)
            );
            let rename = Remedy::Rename { from: path.clone(), to: proper };
            return Some(
                Finding::drift(Id::SkillNotLoaded, Consequence::NotLoaded, message, rename)
                    .at(path),
            );
        }
        let (loss, line) = self.front_matter.lost?;
        let message = format!("skill {name} loads without its description and tool limits: {loss}");
        Some(self.needs_editing(Id::SkillFieldsLost, line, message))
    }

    fn agent_fault(&self) -> Option<Finding> {
        let not_loaded = |line, cause: &str| {
            self.needs_editing(
                Id::AgentNotLoaded,
                line,
                format!("agent {} does not load: {cause}", self.name),
            )
        };
        if let Some((loss, line)) = self.front_matter.lost {
            return Some(not_loaded(line, &loss.to_string()));
        }
        match (self.front_matter.get("name"), self.front_matter.get("description")) {
            // Without a name Claude Code takes the file for documentation, and so may its author.
            (None, _) => Some(not_loaded(1, "it has no name").note_if(true)),
            (Some(name), None) => Some(not_loaded(name.line, "it has no description")),
            (Some(name), Some(_)) => {
                // Documented, but not confirmed against Claude Code itself.
                let text =
                    name.value.trim().trim_matches(['"', '\'']).lines().next().unwrap_or_default();
                let is_refused = text.starts_with('-') || text.contains(':');
                is_refused.then(|| {
                    not_loaded(name.line, "its name starts with - or holds a colon").note_if(true)
                })
            }
        }
    }

    fn needs_editing(&self, id: Id, line: usize, message: String) -> Finding {
        Finding::drift(id, Consequence::NotLoaded, message, Remedy::edit(&self.path, line))
            .at_line(&self.path, line)
    }

    /// The hooks in its front matter. Only that one field is read as YAML.
    pub(super) fn hooks(&self) -> Vec<Hook> {
        let field = self.front_matter.get("hooks").filter(|_| self.front_matter.lost.is_none());
        field.map(|field| Hook::in_front_matter(field, &self.path)).unwrap_or_default()
    }

    /// What decides whether it loads: not its body.
    pub fn judged_text(&self) -> String {
        format!("{:?}", self.front_matter)
    }
}
