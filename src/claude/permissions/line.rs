//! A Bash command line as Claude Code weighs it: a flat list of simple commands.

use std::collections::HashMap;

use super::command::{spellings_of, suspect_spellings_of};
use super::here_document;
use crate::syntax::shell::{self, Body, Command, Join, Statement, Word};

/// A command that holds others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compound {
    If,
    Loop,
    /// Also `case`, a function and `(( ))`.
    Braces,
    Subshell,
}

#[derive(Clone, Debug)]
pub struct FileRedirect {
    pub writes: bool,
    pub file: Word,
}

/// The end of a compound command is one too, with its redirections and no words.
#[derive(Clone, Debug)]
pub struct SimpleCommand {
    pub words: Vec<Word>,
    pub redirects: Vec<FileRedirect>,
    /// What follows `<<<`.
    pub here_strings: Vec<Word>,
    pub join: Join,
    /// The innermost compound command around it.
    pub within: Option<Compound>,
}

#[derive(Default)]
pub struct CommandLine {
    pub text: String,
    /// In order, up to the first that is not followed.
    pub commands: Vec<SimpleCommand>,
    /// Those inside its substitutions.
    pub substituted: Vec<SimpleCommand>,
    pub has_comment: bool,
    pub line_breaks: usize,
    pub has_here_document: bool,
    /// It has `&>`, `|&` or a `!` before a command.
    pub has_rare_operator: bool,
    /// A variable that it sets has been replaced by its value.
    pub uses_own_variable: bool,
    /// All of it is followed.
    pub is_whole: bool,
    /// The variables that it sets to plain text.
    values: HashMap<String, Word>,
}

impl CommandLine {
    pub fn parse(text: &str) -> Self {
        let script = shell::parse(text);
        let mut line = Self {
            text: text.trim().to_owned(),
            has_comment: script.has_comment,
            line_breaks: text.matches('\n').count(),
            has_rare_operator: script.bash_syntax.is_some() && text.contains("|&"),
            ..Self::default()
        };
        line.is_whole = line.add(&script.body, None, false).is_some() && script.is_whole();
        line
    }

    /// `None` at the first statement that is not followed.
    fn add(&mut self, body: &Body, within: Option<Compound>, is_substituted: bool) -> Option<()> {
        for statement in body {
            let compound = match statement.command {
                Command::Simple(_) => None,
                Command::Subshell(_) => Some(Compound::Subshell),
                Command::If { .. } => Some(Compound::If),

                Command::Loop { .. } => Some(Compound::Loop),
                Command::Unread(_) => return None,
                _ => Some(Compound::Braces),
            };
            for inner in statement.command.bodies() {
                self.add(inner, compound, is_substituted)?;
            }
            let command = self.simple_command(statement, compound.or(within));
            // A message is no substitution any more.
            let others = statement.all_words().skip(command.words.len());
            let substitutions: Vec<_> =
                command.words.iter().chain(others).flat_map(Word::substitutions).cloned().collect();
            if is_substituted { &mut self.substituted } else { &mut self.commands }.push(command);
            for inner in &substitutions {
                self.add(inner, None, true)?;
            }
        }
        Some(())
    }

    fn simple_command(&mut self, statement: &Statement, within: Option<Compound>) -> SimpleCommand {
        let (typed, redirects) = (statement.words(), &statement.redirects);
        self.has_rare_operator |=
            statement.is_negated || redirects.iter().any(|it| it.operator.starts_with('&'));
        self.has_here_document |=
            redirects.iter().any(|it| it.is_inline_text() && !it.operator.ends_with("<<<"));
        let mut words = Vec::new();
        for word in typed {
            let value =
                word.raw.trim_matches('"').strip_prefix('$').and_then(|name| self.values.get(name));
            self.uses_own_variable |= value.is_some();
            let plain = value.cloned().or_else(|| here_document::as_message(words.last(), word));
            words.push(plain.unwrap_or_else(|| word.clone()));
        }
        if matches!(statement.program(), Some("export")) || statement.call().is_empty() {
            let plain = typed.iter().filter_map(|word| {
                let (name, value) = word.assignment()?;
                Some((name.to_owned(), Word { raw: value.literal()?, ..value }))
            });
            self.values.extend(plain);
        }
        let to_file = |it: &shell::Redirect| {
            Some(FileRedirect { writes: it.writes(), file: it.file()?.clone() })
        };
        let here_strings = redirects.iter().filter(|it| it.operator.ends_with("<<<"));
        SimpleCommand {
            words,
            redirects: redirects.iter().filter_map(to_file).collect(),
            here_strings: here_strings.map(|it| it.target.clone()).collect(),
            join: statement.join,
            within,
        }
    }

    pub fn has_pipe(&self) -> bool {
        self.commands.iter().any(|command| command.join == Join::Pipe)
    }

    /// Whether the variable `name` is one that it sets to plain text.
    pub fn sets(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    fn all_words(&self) -> impl Iterator<Item = &[Word]> {
        self.commands.iter().chain(&self.substituted).map(|command| &command.words[..])
    }

    /// What a hook's `if` is compared with.
    pub fn spellings(&self) -> Vec<String> {
        self.all_words().flat_map(spellings_of).collect()
    }

    /// Each of its commands, as deny and ask rules are compared with it.
    pub fn suspect_spellings(&self) -> Vec<String> {
        self.all_words().flat_map(suspect_spellings_of).collect()
    }
}
