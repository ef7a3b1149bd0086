//! A Bash command line as Claude Code weighs it: a flat list of simple commands.

use super::command::{spellings_of, suspect_spellings_of};
use crate::syntax::shell::{self, Body, Command, Join, Statement, Word};

/// Syntax in a word for which Claude Code's answers have not been measured.
const UNMEASURED_IN_WORDS: [&str; 5] = ["$'", "$\"", "<(", ">(", "=("];

/// A command that holds others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compound {
    If,
    Loop,
    Braces,
    Subshell,
}

#[derive(Debug)]
pub struct FileRedirect {
    pub writes: bool,
    pub file: Word,
}

/// The end of a compound command is one too, with its redirections and no words.
#[derive(Debug)]
pub struct SimpleCommand {
    pub words: Vec<Word>,
    pub redirects: Vec<FileRedirect>,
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
    substituted: Vec<SimpleCommand>,
    pub has_substitution: bool,
    pub has_comment: bool,
    /// It has `&>`, which is no POSIX.
    pub redirects_both: bool,
    /// All of it is followed.
    pub is_whole: bool,
}

impl CommandLine {
    pub fn parse(text: &str) -> Self {
        let script = shell::parse(text);
        let mut line = Self {
            text: text.trim().to_owned(),
            has_comment: script.has_comment,
            is_whole: true,
            ..Self::default()
        };
        let is_followed = line.add(&script.body, None, false).is_some();
        line.is_whole &= is_followed
            && script.is_whole()
            && !(script.bash_syntax.is_some() && text.contains("|&"));
        line
    }

    /// `None` at the first statement that is not followed.
    fn add(&mut self, body: &Body, within: Option<Compound>, is_substituted: bool) -> Option<()> {
        for statement in body {
            let compound = match statement.command {
                _ if statement.is_negated || statement.program() == Some("[[") => return None,
                Command::Simple(_) => None,
                Command::Arithmetic(_) => {
                    self.is_whole = false;
                    continue;
                }
                Command::Group(_) => Some(Compound::Braces),
                Command::Subshell(_) => Some(Compound::Subshell),
                Command::If { .. } => Some(Compound::If),
                Command::Loop { keyword, .. } if keyword != "select" => Some(Compound::Loop),
                _ => return None,
            };
            for inner in statement.command.bodies() {
                self.add(inner, compound, is_substituted)?;
            }
            let commands = if is_substituted { &mut self.substituted } else { &mut self.commands };
            commands.push(SimpleCommand::of(statement, compound.or(within)));
            self.redirects_both |=
                statement.redirects.iter().any(|it| it.operator.starts_with('&'));
            for inner in statement.substitutions() {
                self.has_substitution = true;
                self.add(inner, None, true)?;
            }
            if statement.redirects.iter().any(|it| it.is_inline_text())
                || statement.all_words().any(is_unmeasured)
            {
                return None;
            }
        }
        Some(())
    }

    fn all_words(&self) -> impl Iterator<Item = &[Word]> {
        self.commands.iter().chain(&self.substituted).map(|command| &command.words[..])
    }

    /// What a hook's `if` is compared with.
    pub fn spellings(&self) -> Vec<String> {
        self.all_words().flat_map(spellings_of).collect()
    }

    /// What deny and ask rules are compared with.
    pub fn suspect_spellings(&self) -> Vec<String> {
        let parts = self.all_words().flat_map(suspect_spellings_of);
        [self.text.clone()].into_iter().chain(parts).collect()
    }
}

impl SimpleCommand {
    fn of(statement: &Statement, within: Option<Compound>) -> Self {
        let redirects = statement.redirects.iter().filter_map(|redirect| {
            Some(FileRedirect { writes: redirect.writes(), file: redirect.file()?.clone() })
        });
        Self {
            words: statement.words().to_vec(),
            redirects: redirects.collect(),
            join: statement.join,
            within,
        }
    }
}

fn is_unmeasured(word: &Word) -> bool {
    let quoted: Vec<_> = word.parts.iter().filter_map(|part| part.text()).collect();
    let stands_bare =
        |mark: &&str| word.raw.contains(mark) && !quoted.iter().any(|text| text.contains(mark));
    quoted.len() < word.parts.len() && UNMEASURED_IN_WORDS.iter().any(stands_bare)
}
