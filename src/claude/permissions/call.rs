//! A tool call, and whether a rule or a hook is about it.

use std::path::{Path, PathBuf};

use super::command::{self};
use super::paths::{Anchors, Spread, matches_glob};
use super::pattern::{Pattern, matches_domain};
use super::{Behavior, PermissionRule, form};
use crate::claude::facts::tools;
use crate::claude::hooks::Hook;
use crate::claude::hooks::matcher::Matcher;
use crate::claude::origin::LayerKind;
use crate::claude::permissions::line::CommandLine;
use crate::system::files::Files;

pub struct Call {
    pub tool: String,
    pub input: Input,
}

pub enum Input {
    Command(CommandLine),
    File(FilePath),
    /// The host of a URL, in lower case.
    Host(String),
    /// An agent's or a skill's name.
    Name(String),
    Nothing,
}

/// An absolute path as it is written, and where its symlinks lead.
pub struct FilePath {
    pub written: PathBuf,
    pub real: PathBuf,
}

impl FilePath {
    pub fn new(files: &Files, written: PathBuf) -> Self {
        Self { real: files.real_path(&written), written }
    }

    pub fn both(&self) -> impl Iterator<Item = &Path> {
        [self.written.as_path()]
            .into_iter()
            .chain((self.real != self.written).then_some(self.real.as_path()))
    }
}

impl PermissionRule {
    /// Whether it is a path rule of `tool`, which is Read or Edit, and matches `path`.
    pub fn matches_path(&self, anchors: &Anchors, tool: &str, path: &Path) -> bool {
        let spread =
            if self.behavior == Behavior::Allow { Spread::TopOnly } else { Spread::AnyDepth };
        self.specifier_for(tool)
            .is_some_and(|specifier| anchors.matches(specifier, self.layer, spread, path))
    }

    /// Whether it matches the call, or for a command, some part of it.
    pub fn touches(&self, anchors: &Anchors, call: &Call, spellings: &[String]) -> bool {
        let specifier = self.specifier_for(&call.tool);
        self.covers_whole(&call.tool)
            || match &call.input {
                Input::Command(_) => specifier.is_some_and(|specifier| {
                    spellings.iter().any(|spelling| command::matches(specifier, spelling))
                }),
                Input::File(file) => {
                    // What may not be read may not be written either.
                    let mut governing = tools::governed_by(&call.tool)
                        .into_iter()
                        .chain((self.behavior == Behavior::Deny).then_some("Read"));
                    self.behavior == Behavior::Deny
                        && self.covers_whole("Read")
                        && tools::governed_by(&call.tool) == Some("Edit")
                        || governing.any(|tool| {
                            file.both().any(|path| self.matches_path(anchors, tool, path))
                        })
                }
                Input::Host(host) => {
                    specifier.is_some_and(|specifier| matches_domain(specifier, host))
                }
                Input::Name(name) => {
                    specifier.is_some_and(|specifier| command::matches(specifier, name))
                }
                Input::Nothing => false,
            }
    }
}

impl Call {
    /// What deny and ask rules for a command are compared with.
    pub fn spellings(&self) -> Vec<String> {
        match &self.input {
            Input::Command(line) => line.suspect_spellings(),
            _ => Vec::new(),
        }
    }

    /// Whether the hook's matcher and its `if` let this call through. One that is too costly to try may.
    pub fn selects(&self, anchors: &Anchors, hook: &Hook) -> bool {
        let meets = |condition| {
            Pattern::parse(condition)
                .is_ok_and(|pattern| !pattern.is_beyond_hooks() && self.meets(anchors, &pattern))
        };
        Matcher::parse(hook.matcher_text()).selects(&self.tool) != Some(false)
            && hook.condition_text().is_none_or(meets)
    }

    fn meets(&self, anchors: &Anchors, pattern: &Pattern) -> bool {
        let Some(specifier) = pattern.specifier.as_deref().filter(|_| pattern.tool == self.tool)
        else {
            return pattern.tool == self.tool;
        };
        match &self.input {
            Input::Command(line) => {
                form::always_meets(line, specifier)
                    || line.spellings().iter().any(|spelling| command::matches(specifier, spelling))
            }
            Input::File(file) => file.both().any(|path| {
                let is_name = !specifier.contains('/');
                let by_name = || {
                    path.file_name()
                        .is_some_and(|name| matches_glob(specifier, Spread::TopOnly, name.as_ref()))
                };
                is_name && by_name()
                    || anchors.matches(specifier, LayerKind::Project, Spread::TopOnly, path)
            }),
            Input::Name(name) => command::matches(specifier, name),
            Input::Host(_) | Input::Nothing => false,
        }
    }
}
