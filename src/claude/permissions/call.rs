//! A tool call, and whether a rule or a hook is about it.

use std::path::{Path, PathBuf};

use super::command::{self};
use super::paths::{Anchors, Spread, matches_glob};
use super::pattern::host_in;
use super::pattern::{Pattern, matches_domain};
use super::{Behavior, PermissionRule, form};
use crate::claude::facts::tools;
use crate::claude::facts::tools::MCP_PREFIX;
use crate::claude::hooks::Hook;
use crate::claude::hooks::matcher::Matcher;
use crate::claude::origin::LayerKind;
use crate::claude::permissions::line::CommandLine;
use crate::model::path::normalize_lexically;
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
    /// From `Tool`, `Tool(input)` or a shell command. A relative path starts at the working folder.
    pub fn parse(anchors: &Anchors, text: &str) -> Result<Self, String> {
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        let is_tool =
            |name: &str| tools::is_known(tools::canonical(name)) || name.starts_with(MCP_PREFIX);
        let is_misspelt =
            |name: &str| name.starts_with(char::is_uppercase) && tools::meant_by(name).is_some();
        let (tool, input) = match text.trim().split_once('(') {
            _ if text.trim().is_empty() => return Err("the call is empty".to_owned()),
            // `f() { … }` is a shell function.
            Some((tool, rest)) if is_name(tool) && (is_tool(tool) || !rest.starts_with(')')) => {
                let input =
                    rest.strip_suffix(')').ok_or("the call lacks its closing parenthesis")?;
                (tool, Some(input).filter(|input| !input.trim().is_empty()))
            }
            None if is_name(text.trim()) && (is_tool(text.trim()) || is_misspelt(text.trim())) => {
                (text.trim(), None)
            }
            _ => ("Bash", Some(text)),
        };
        let tool = tools::canonical(tool);
        if !is_tool(tool)
            && let Some(known) = tools::meant_by(tool)
        {
            return Err(format!("no tool is called {tool}; the nearest is {known}"));
        }
        let input = match (tool, input) {
            ("Bash", Some(line)) => Input::Command(CommandLine::parse(line)),
            ("WebFetch", Some(url)) => {
                Input::Host(host_in(url).trim_end_matches('.').to_lowercase())
            }
            (_, Some(path)) if tools::governed_by(tool).is_some() => {
                let in_home =
                    Path::new(path).strip_prefix("~").map(|rest| anchors.user_home.join(rest));
                let path = in_home.unwrap_or_else(|_| anchors.working.join(path));
                Input::File(FilePath::new(&anchors.files, normalize_lexically(&path)))
            }
            (_, Some(name)) => Input::Name(name.to_owned()),
            (_, None) => Input::Nothing,
        };
        Ok(Self { tool: tool.to_owned(), input })
    }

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
