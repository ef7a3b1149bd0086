//! Something that Claude Code starts: a hook, a helper or a server.

use std::sync::{Arc, OnceLock};

use crate::syntax::json::Node;
use crate::syntax::shell::{self, Script, Word, WordPart};
use crate::syntax::source::Span;

#[derive(Clone, Debug)]
pub struct Launch {
    pub command: String,
    /// With these, `command` is one program and no shell takes part.
    pub args: Option<Vec<String>>,
    /// It is written for PowerShell, so `/bin/sh` does not read it.
    pub is_powershell: bool,
    pub span: Span,
    script: OnceLock<Arc<Script>>,
}

impl Launch {
    /// The string at `command`, run by the shell.
    pub fn of_line(command: Node<'_>) -> Option<Self> {
        Some(Self {
            command: command.as_str()?.to_owned(),
            args: None,
            is_powershell: false,
            span: command.span(),
            script: OnceLock::new(),
        })
    }

    /// The `command` and `args` of an object.
    pub fn declared_by(object: Node<'_>) -> Option<Self> {
        Some(Self {
            args: object.get("args").map(|args| args.strings().map(String::from).collect()),
            is_powershell: object.text_at("shell") == Some("powershell"),
            ..Self::of_line(object.get("command")?)?
        })
    }

    /// The same with no shell, where `word` says what becomes of each string.
    pub fn without_shell(mut self, word: impl Fn(&str) -> Word) -> Self {
        self.args.get_or_insert_default();
        Self { script: Arc::new(self.program_and_arguments(word)).into(), ..self }
    }

    /// `command`, then each argument.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        [&self.command].into_iter().chain(self.args.iter().flatten()).map(String::as_str)
    }

    pub fn script(&self) -> &Script {
        self.script.get_or_init(|| {
            Arc::new(match self.args {
                None => shell::parse(&self.command),
                Some(_) => self.program_and_arguments(with_placeholders),
            })
        })
    }

    fn program_and_arguments(&self, word: impl Fn(&str) -> Word) -> Script {
        Script::of_words(
            self.texts().map(|text| Word { raw: text.to_owned(), ..word(text) }).collect(),
        )
    }
}

/// A word of a hook that has no shell, where only Claude Code's own placeholders are replaced.
fn with_placeholders(text: &str) -> Word {
    let part = |piece| match piece {
        Piece::Text(text) => literal(text),
        Piece::Variable { name, .. }
            if name.starts_with("CLAUDE_") || name.starts_with("user_config.") =>
        {
            placeholder(name, None)
        }
        Piece::Variable { name, .. } => literal(&format!("${{{name}}}")),
    };
    Word::of(pieces(text).into_iter().map(part).collect())
}

/// A word in which Claude Code replaces any `${NAME}`.
pub(super) fn with_variables(text: &str) -> Word {
    let part = |piece| match piece {
        Piece::Text(text) => literal(text),
        Piece::Variable { name, default } => placeholder(name, default),
    };
    Word::of(pieces(text).into_iter().map(part).collect())
}

pub(super) fn literal(text: &str) -> WordPart {
    WordPart::Text { text: text.to_owned(), quoted: true }
}

pub(super) fn placeholder(name: &str, default: Option<&str>) -> WordPart {
    let default = default.map(|text| Word::of(vec![literal(text)]));
    WordPart::Variable { name: name.to_owned(), default, quoted: true, span: 0..0 }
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

/// Each `$NAME` or `${NAME}` in capitals, and whether it has braces. A short run of capitals is
/// passed over, since it may be part of a secret.
pub fn variables_in(text: &str) -> impl Iterator<Item = (&str, bool)> {
    text.split('$').skip(1).filter_map(|rest| {
        let inside = rest.strip_prefix('{');
        let start = inside.unwrap_or(rest);
        let is_in_name = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
        let (name, after) = start.split_at(start.find(|c| !is_in_name(c)).unwrap_or(start.len()));
        let ends = if inside.is_some() {
            after.starts_with('}')
        } else {
            after.is_empty() || after.starts_with([' ', '/', ':'])
        };
        (ends && name.len() > 2 && !name.starts_with(|c: char| c.is_ascii_digit()))
            .then_some((name, inside.is_some()))
    })
}
