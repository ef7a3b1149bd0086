//! Something that Claude Code starts: a hook, a helper or a server.

use std::sync::{Arc, OnceLock};

use super::template::{literal, placeholder, word_of};
use crate::syntax::json::Node;
use crate::syntax::shell::{self, Script, Word};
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
    word_of(text, |name, _| {
        let is_own = name.starts_with("CLAUDE_") || name.starts_with("user_config.");
        if is_own { placeholder(name, None) } else { literal(&format!("${{{name}}}")) }
    })
}
