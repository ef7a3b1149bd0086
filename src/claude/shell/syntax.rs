//! The parts of a shell command.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WordPart {
    Text {
        text: String,
        quoted: bool,
    },
    /// `~` where the shell expands it.
    Tilde,
    Variable {
        name: String,
        default: Option<Word>,
        quoted: bool,
    },
    /// A substitution, or any other expansion whose value only running it would tell.
    Opaque,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub parts: Vec<WordPart>,
    /// As it is typed, quotes and all.
    pub raw: String,
}

impl Word {
    pub fn of(parts: Vec<WordPart>) -> Self {
        Self { parts, raw: String::new() }
    }

    /// The word's text without its quotes, if nothing in it is expanded.
    pub fn literal(&self) -> Option<String> {
        let text = |part: &WordPart| match part {
            WordPart::Text { text, .. } => Some(text.clone()),
            _ => None,
        };
        self.parts.iter().map(text).collect()
    }

    /// The word's text, if it has no quote and no expansion.
    pub fn bare(&self) -> Option<&str> {
        match &self.parts[..] {
            [WordPart::Text { text, quoted: false }] => Some(text),
            _ => None,
        }
    }

    /// The name and the value, if this is `NAME=value`.
    pub fn assignment(&self) -> Option<(&str, Word)> {
        let (WordPart::Text { text, quoted: false }, rest) = self.parts.split_first()? else {
            return None;
        };
        let (name, start) = text.split_once('=').filter(|(name, _)| is_name(name))?;
        let start = WordPart::Text { text: start.to_owned(), quoted: false };
        Some((name, Word::of([start].into_iter().chain(rest.iter().cloned()).collect())))
    }

    pub(super) fn push(&mut self, c: char, quoted: bool) {
        match self.parts.last_mut() {
            Some(WordPart::Text { text, quoted: was_quoted }) if *was_quoted == quoted => {
                text.push(c)
            }
            _ => self.parts.push(WordPart::Text { text: c.into(), quoted }),
        }
    }

    /// `~` expands at the start of a word, and after the `=` or a `:` of an assignment.
    pub(super) fn expands_tilde(&self) -> bool {
        let after_separator = matches!(self.parts.last(), Some(WordPart::Text { text, quoted: false }) if text.ends_with(['=', ':']));
        let assigns = matches!(self.parts.first(), Some(WordPart::Text { text, .. }) if text.split_once('=').is_some_and(|(name, _)| is_name(name)));
        self.parts.is_empty() || after_separator && assigns
    }
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// What joins a command to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    And,
    Or,
    Pipe,
    Background,
    /// `;`, a new line or the end.
    Sequence,
}

/// A command that holds others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compound {
    If,
    Loop,
    Braces,
    Subshell,
}

#[derive(Debug)]
pub struct Redirect {
    pub writes: bool,
    pub file: Word,
}

#[derive(Debug)]
pub struct SimpleCommand {
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
    pub join: Join,
    /// The innermost compound command around it.
    pub within: Option<Compound>,
}

/// A command line as the simple commands in it, in order.
#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<SimpleCommand>,
    /// The text inside each `$(…)` and each pair of backticks.
    pub substitutions: Vec<String>,
    pub has_comment: bool,
    /// Nothing follows `commands`.
    pub whole: bool,
    /// It is so plain that every shell accepts it, which saves asking one.
    pub surely_valid: bool,
}

impl Script {
    /// The commands before the first compound one, and whether they are all there is.
    pub fn leading(&self) -> (&[SimpleCommand], bool) {
        let length = self.commands.iter().take_while(|command| command.within.is_none()).count();
        (&self.commands[..length], self.whole && length == self.commands.len())
    }
}
