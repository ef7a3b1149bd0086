//! What a word comes to once the shell has expanded it, as far as that can be known beforehand.

use std::collections::HashMap;

use super::Session;
use super::lexer::{Part, Word};

const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

/// Variables that hold a folder. Any other value could be a secret, which a finding must not show.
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
pub struct Variables<'a> {
    session: &'a Session<'a>,
    assigned: HashMap<String, Result<String, Unknown>>,
}

impl<'a> Variables<'a> {
    pub fn new(session: &'a Session<'a>) -> Self {
        Self { session, assigned: HashMap::new() }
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
        let value = self.session.variable(name);
        match name {
            PROJECT_VARIABLE | "PWD" => Ok(Some(
                self.session.project.ok_or(Unknown::Project)?.to_string_lossy().into_owned(),
            )),
            "HOME" => Ok(Some(self.session.context.user_home.to_string_lossy().into_owned())),
            // Settings are not expanded, yet people write `$PATH` there; either list may be in force.
            "PATH" => {
                let inherited = self
                    .session
                    .context
                    .search_path()
                    .map(|folder| folder.to_string_lossy().into_owned());
                Ok(Some(value.into_iter().chain(inherited).collect::<Vec<_>>().join(":")))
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
        for part in &word.0 {
            let text = match part {
                Part::Text { text, quoted } if is_pattern(text, *quoted) => {
                    return Err(Unknown::Opaque);
                }
                Part::Text { text, .. } => text.clone(),
                Part::Tilde => self.get("HOME")?.unwrap_or_default(),
                Part::Variable { name, default, quoted } => {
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
                Part::Opaque => return Err(Unknown::Opaque),
            };
            expanded.literal &= matches!(part, Part::Text { .. });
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
    is_glob || text.contains("{{") || text.contains("${CLAUDE_")
}

/// A word of the form that has no shell, where only the braced placeholder is replaced.
pub fn without_shell(text: &str) -> Word {
    let mut parts = Vec::new();
    for piece in text.split(&format!("${{{PROJECT_VARIABLE}}}")) {
        if !parts.is_empty() {
            parts.push(Part::Variable {
                name: PROJECT_VARIABLE.to_owned(),
                default: None,
                quoted: true,
            });
        }
        parts.push(Part::Text { text: piece.to_owned(), quoted: true });
    }
    Word(parts)
}
