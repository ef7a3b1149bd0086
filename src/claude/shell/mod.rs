//! Shell commands, read and never run: `lexer` splits one as a shell would, `plan` lists what it
//! needs in order to start, and `exit` says what its exit code is where it cannot.

mod exit;
pub mod expand;
pub mod interpreters;
pub mod lexer;
pub mod plan;
pub mod statements;
pub mod syntax;

use self::syntax::{Join, Script, SimpleCommand, Word};
use crate::syntax::json::Node;
use crate::syntax::source::Span;

pub use self::exit::Exit;

/// Something that Claude Code starts: a hook, a helper or a server.
#[derive(Clone, Debug)]
pub struct Launch {
    pub command: String,
    /// With these, `command` is one program and no shell takes part.
    pub args: Option<Vec<String>>,
    /// It is written for PowerShell, so `/bin/sh` does not read it.
    pub is_powershell: bool,
    pub span: Span,
}

impl Launch {
    /// The string at `command`, run by the shell.
    pub fn of_line(command: Node<'_>) -> Option<Self> {
        Some(Self {
            command: command.as_str()?.to_owned(),
            args: None,
            is_powershell: false,
            span: command.span(),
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

    /// Where there is no shell, `word` says what becomes of each string.
    pub fn script(&self, word: impl Fn(&str) -> Word) -> Script {
        let Some(args) = &self.args else { return lexer::split(&self.command) };
        let words = [&self.command].into_iter().chain(args).map(|text| word(text)).collect();
        let command =
            SimpleCommand { words, redirects: Vec::new(), join: Join::Sequence, within: None };
        Script { commands: vec![command], whole: true, surely_valid: true, ..Script::default() }
    }
}
