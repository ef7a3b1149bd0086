//! What a word comes to once the shell has expanded it, as far as that can be known beforehand.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::claude::facts::{PLUGIN_VARIABLE, PROJECT_VARIABLE};
use crate::claude::session::Session;
use crate::model::path::{folder_of, normalize_lexically};
use crate::syntax::shell::{Join, Limit, Statement, Word, WordPart};

/// Variables that hold a folder. Any other value could be a secret, which a finding must not show.
const FOLDER_VARIABLES: [&str; 6] = [
    "HOME",
    "CLAUDE_CONFIG_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_CACHE_HOME",
];

/// Why something cannot be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// It depends on the project, and none is given.
    Project,
    Opaque,
    Past(Limit),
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
    pub session: &'a Session<'a>,
    assigned: HashMap<String, Result<String, Unknown>>,
    /// Each name that was assigned, in order.
    log: Vec<String>,
    /// Code that was not read has run, so a variable that is not set here may be set there.
    is_open: bool,
    /// The script that is being read.
    pub own_path: Option<PathBuf>,
}

impl<'a> ShellVariables<'a> {
    pub fn new(session: &'a Session<'a>, plugin_root: Option<&Path>) -> Self {
        let plugin = plugin_root
            .map(|root| (PLUGIN_VARIABLE.to_owned(), Ok(root.to_string_lossy().into_owned())));
        Self {
            session,
            assigned: plugin.into_iter().collect(),
            log: Vec::new(),
            is_open: false,
            own_path: None,
        }
    }

    pub fn assign(&mut self, name: &str, value: Option<&Word>) {
        let value = value.map_or(Err(Unknown::Opaque), |value| self.expand(value));
        self.set(name, value.map(|value| value.text));
    }

    pub fn set(&mut self, name: &str, value: Result<String, Unknown>) {
        self.assigned.insert(name.to_owned(), value);
        self.log.push(name.to_owned());
    }

    /// For `forget_since`.
    pub fn mark(&self) -> usize {
        self.log.len()
    }

    /// After commands that may or may not have run, what they assigned is not known.
    pub fn forget_since(&mut self, mark: usize) {
        for name in self.log.split_off(mark.min(self.log.len())) {
            self.assigned.insert(name, Err(Unknown::Opaque));
        }
    }

    /// After code that was not read, such as a version manager's.
    pub fn forget_all(&mut self) {
        self.is_open = true;
        self.assigned.retain(|name, _| name == PLUGIN_VARIABLE);
        self.assigned.insert("PATH".to_owned(), Err(Unknown::Opaque));
    }

    /// Those of a new shell. Whether any other that was assigned is exported is not followed.
    pub fn inherited(&self) -> Self {
        let is_exported = |name: &str| {
            name == "PATH" || name.starts_with("CLAUDE_") || FOLDER_VARIABLES.contains(&name)
        };
        let value = |(name, value): (&String, &Result<String, Unknown>)| {
            (name.clone(), if is_exported(name) { value.clone() } else { Err(Unknown::Opaque) })
        };
        Self {
            assigned: self.assigned.iter().map(value).collect(),
            log: Vec::new(),
            own_path: None,
            ..*self
        }
    }

    /// `Ok(None)` for a variable that is not set.
    pub fn get(&self, name: &str) -> Result<Option<String>, Unknown> {
        if let Some(value) = self.assigned.get(name) {
            return value.clone().map(Some);
        }
        let text = |path: &Path| Ok(Some(path.to_string_lossy().into_owned()));
        match (name, self.session.variable(name)) {
            (PROJECT_VARIABLE | "PWD", _) => text(self.session.start().ok_or(Unknown::Project)?),
            ("HOME", _) => text(&self.session.context().user_home),
            ("PATH", value) => Ok(Some(self.search_path(value))),
            (_, Some(value)) if FOLDER_VARIABLES.contains(&name) => Ok(Some(value)),
            (_, None) if FOLDER_VARIABLES.contains(&name) => Ok(None),
            // As a path, such a value is a mistake and no secret.
            (_, Some(value)) if ["$HOME/", "${HOME}/"].iter().any(|it| value.starts_with(it)) => {
                Ok(Some(value))
            }
            // Claude Code sets more of its own variables for a hook.
            (_, None) if !self.is_open && !name.starts_with("CLAUDE_") => Ok(None),
            _ => Err(Unknown::Opaque),
        }
    }

    fn search_path(&self, value: Option<String>) -> String {
        let declared = self.session.declared_variable("PATH").and(value);
        // One that expects expansion is a fault of its own, and not also of each program.
        if let Some(declared) = &declared
            && !declared.contains('$')
        {
            return declared.clone();
        }
        let inherited =
            self.session.context().search_path().map(|it| it.to_string_lossy().into_owned());
        declared.into_iter().chain(inherited).collect::<Vec<_>>().join(":")
    }

    pub fn expand(&self, word: &Word) -> Expansion {
        /// Longer than any path. It also stops `a=$a$a`, repeated, from filling the memory.
        const LONGEST_EXPANDED: usize = 16 * 1024;
        let mut expanded = Expanded { literal: true, ..Expanded::default() };
        for part in &word.parts {
            let text = match part {
                WordPart::Text { text, quoted } if is_pattern(text, *quoted) => {
                    return Err(Unknown::Opaque);
                }
                WordPart::Text { text, .. } => text.clone(),
                WordPart::Tilde => self.get("HOME")?.unwrap_or_default(),
                WordPart::Variable { name, default, quoted, .. } => {
                    let value = self.value_of(name, default.as_ref())?;
                    let splits = !quoted && value.contains(char::is_whitespace);
                    if splits && !value.starts_with('/') {
                        return Err(Unknown::Opaque);
                    }
                    let is_first_to_split = !matches!(expanded.unquoted, Some((_, true)));
                    if !quoted && value.starts_with('/') && is_first_to_split {
                        expanded.unquoted = Some((name.clone(), splits));
                    }
                    value
                }
                WordPart::OwnPath { is_folder } => {
                    let path = self.own_path.as_deref().ok_or(Unknown::Opaque)?;
                    if *is_folder { folder_of(path) } else { path }.to_string_lossy().into_owned()
                }
                WordPart::Substitution(body) => {
                    self.printed_path(body)?.to_string_lossy().into_owned()
                }
                WordPart::Opaque => return Err(Unknown::Opaque),
            };
            expanded.literal &= matches!(part, WordPart::Text { .. });
            expanded.text.push_str(&text);
            if !expanded.literal && expanded.text.len() > LONGEST_EXPANDED {
                return Err(Unknown::Opaque);
            }
        }
        Ok(expanded)
    }

    fn value_of(&self, name: &str, default: Option<&Word>) -> Result<String, Unknown> {
        match (self.get(name)?, default) {
            (Some(value), _) if !value.is_empty() => Ok(value),
            (_, Some(default)) => Ok(self.expand(default)?.text),
            // It may be set wherever Claude Code is started from.
            (_, None) => Err(Unknown::Opaque),
        }
    }

    /// The ways in which a script finds its own folder, such as `$(cd "$(dirname "$0")" && pwd)`.
    fn printed_path(&self, body: &[Statement]) -> Result<PathBuf, Unknown> {
        let operand = |statement: &Statement| {
            let [_, .., last] = statement.words() else { return Err(Unknown::Opaque) };
            let path = PathBuf::from(self.expand(last)?.text);
            if path.is_absolute() { Ok(path) } else { Err(Unknown::Opaque) }
        };
        let files = &self.session.context().files;
        let has_flag =
            |statement: &Statement, flag| statement.words().iter().any(|it| it.raw == flag);
        match body {
            [only] if only.program() == Some("dirname") => {
                Ok(folder_of(&operand(only)?).to_owned())
            }
            [only]
                if only.program() == Some("realpath")
                    || only.program() == Some("readlink") && has_flag(only, "-f") =>
            {
                Ok(files.real_path(&operand(only)?))
            }
            [cd, pwd]
                if cd.program() == Some("cd")
                    && pwd.program() == Some("pwd")
                    && matches!(cd.join, Join::And | Join::Sequence) =>
            {
                let is_physical = has_flag(cd, "-P") || has_flag(pwd, "-P");
                Ok(if is_physical {
                    files.real_path(&operand(cd)?)
                } else {
                    normalize_lexically(&operand(cd)?)
                })
            }
            _ => Err(Unknown::Opaque),
        }
    }
}

/// A glob, or a placeholder that something else fills in before the shell sees it.
fn is_pattern(text: &str, quoted: bool) -> bool {
    let is_glob = !quoted && text != "[" && text.contains(['*', '?', '[', '{']);
    is_glob || text.contains("{{")
}
