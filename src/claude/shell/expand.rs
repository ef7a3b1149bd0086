//! What a word comes to once the shell has expanded it, as far as that can be known beforehand.

use std::collections::HashMap;
use std::path::Path;

use super::syntax::{Word, WordPart};
use crate::claude::setup::Setup;

pub const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
pub const PLUGIN_VARIABLE: &str = "CLAUDE_PLUGIN_ROOT";

/// ShellVariables that hold a folder. Any other value could be a secret, which a finding must not show.
const FOLDER_VARIABLES: [&str; 6] = [
    "HOME",
    "CLAUDE_CONFIG_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_CACHE_HOME",
];

/// Why a value cannot be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// It depends on the project, and none is given.
    Project,
    Opaque,
}

#[derive(Clone, Debug, Default)]
pub struct Expanded {
    pub text: String,
    /// A variable outside quotes, and whether white space in its value splits the word.
    pub unquoted: Option<(String, bool)>,
    /// No variable and no `~` went into it.
    pub literal: bool,
}

pub type Expansion = Result<Expanded, Unknown>;

/// The variables at one point of a command.
#[derive(Clone)]
pub struct ShellVariables<'a> {
    pub setup: &'a Setup<'a>,
    assigned: HashMap<String, Result<String, Unknown>>,
}

impl<'a> ShellVariables<'a> {
    pub fn new(setup: &'a Setup<'a>, plugin_root: Option<&Path>) -> Self {
        let plugin = plugin_root
            .map(|root| (PLUGIN_VARIABLE.to_owned(), Ok(root.to_string_lossy().into_owned())));
        Self { setup, assigned: plugin.into_iter().collect() }
    }

    pub fn assign(&mut self, name: &str, value: Option<&Word>) {
        let value = value.map_or(Err(Unknown::Opaque), |value| self.expand(value));
        self.assigned.insert(name.to_owned(), value.map(|value| value.text));
    }

    /// `Ok(None)` for a variable that is not set.
    pub fn get(&self, name: &str) -> Result<Option<String>, Unknown> {
        if let Some(value) = self.assigned.get(name) {
            return value.clone().map(Some);
        }
        let value = self.setup.variable(name);
        match name {
            PROJECT_VARIABLE | "PWD" => {
                Ok(Some(self.setup.start().ok_or(Unknown::Project)?.to_string_lossy().into_owned()))
            }
            "HOME" => Ok(Some(self.setup.context().user_home.to_string_lossy().into_owned())),
            "PATH" => {
                let inherited = || {
                    self.setup
                        .context()
                        .search_path()
                        .map(|folder| folder.to_string_lossy().into_owned())
                };
                // One that expects expansion is a fault of its own, and not also of each program.
                Ok(Some(match value.filter(|_| self.setup.declared_variable(name).is_some()) {
                    Some(declared) if !declared.contains('$') => declared,
                    declared => {
                        declared.into_iter().chain(inherited()).collect::<Vec<_>>().join(":")
                    }
                }))
            }
            _ if FOLDER_VARIABLES.contains(&name) => Ok(value),
            // Claude Code sets more of its own variables for a hook.
            _ if value.is_some() || name.starts_with("CLAUDE_") => Err(Unknown::Opaque),
            _ => Ok(None),
        }
    }

    pub fn expand(&self, word: &Word) -> Expansion {
        /// Longer than any path. It also stops `a=$a$a`, repeated, from filling the memory.
        const LONGEST: usize = 16 * 1024;
        let mut expanded = Expanded { literal: true, ..Expanded::default() };
        for part in &word.parts {
            let text = match part {
                WordPart::Text { text, quoted } if is_pattern(text, *quoted) => {
                    return Err(Unknown::Opaque);
                }
                WordPart::Text { text, .. } => text.clone(),
                WordPart::Tilde => self.get("HOME")?.unwrap_or_default(),
                WordPart::Variable { name, default, quoted } => {
                    let value = match (self.get(name)?.filter(|value| !value.is_empty()), default) {
                        (Some(value), _) => value,
                        (None, Some(default)) => self.expand(default)?.text,
                        // It may be set wherever Claude Code is started from.
                        (None, None) => return Err(Unknown::Opaque),
                    };
                    let splits = value.contains(char::is_whitespace);
                    if !quoted && value.starts_with('/') {
                        expanded.unquoted = expanded
                            .unquoted
                            .filter(|(_, split)| *split)
                            .or(Some((name.clone(), splits)));
                    } else if !quoted && splits {
                        return Err(Unknown::Opaque);
                    }
                    value
                }
                WordPart::Opaque => return Err(Unknown::Opaque),
            };
            expanded.literal &= matches!(part, WordPart::Text { .. });
            expanded.text.push_str(&text);
            if expanded.text.len() > LONGEST {
                return Err(Unknown::Opaque);
            }
        }
        Ok(expanded)
    }
}

/// A glob, or a placeholder that something else fills in before the shell sees it.
fn is_pattern(text: &str, quoted: bool) -> bool {
    let is_glob = !quoted && text != "[" && text.contains(['*', '?', '[', '{']);
    is_glob || text.contains("{{")
}

/// A word of a hook that has no shell, where only Claude Code's own placeholders are replaced.
pub fn without_shell(text: &str) -> Word {
    let literal = |text: String| WordPart::Text { text, quoted: true };
    let part = |piece| match piece {
        Piece::Text(text) => literal(text.to_owned()),
        Piece::Variable { name, .. }
            if name.starts_with("CLAUDE_") || name.starts_with("user_config.") =>
        {
            WordPart::Variable { name: name.to_owned(), default: None, quoted: true }
        }
        Piece::Variable { name, .. } => literal(format!("${{{name}}}")),
    };
    Word::of(pieces(text).into_iter().map(part).collect())
}

/// A piece of a string in which Claude Code, and no shell, replaces variables.
#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// `${name}` or `${name:-default}`.
    Variable {
        name: &'a str,
        default: Option<&'a str>,
    },
}

pub fn pieces(mut template: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some((before, (inside, after))) =
        template.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        let (name, default) =
            inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        pieces.extend([Piece::Text(before), Piece::Variable { name, default }]);
        template = after;
    }
    pieces.push(Piece::Text(template));
    pieces
}
