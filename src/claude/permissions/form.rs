//! How far Claude Code follows a line's shell syntax.

use super::command::behind_wrappers;
use crate::claude::permissions::line::CommandLine;
use crate::claude::permissions::line::Compound;
use crate::claude::permissions::line::SimpleCommand;
use crate::syntax::shell::Join;
use crate::syntax::shell::Word;
use crate::syntax::shell::WordPart;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Programs and literal words. Only here does a command run without a rule.
    Plain,
    /// It has this, so each command needs a rule.
    Decorated(&'static str),
    /// It has this, so only a rule for the whole line, or for all of Bash, allows it.
    Nested(&'static str),
    /// The same, and the files that it names are not looked at.
    Opaque(&'static str),
    Unmeasured,
}

impl Form {
    pub fn of(line: &CommandLine) -> Self {
        let commands = &line.commands;
        let any = |is_so: fn(&SimpleCommand) -> bool| commands.iter().any(is_so);
        let within = |compound| commands.iter().any(|command| command.within == Some(compound));
        let words = || {
            let redirected = commands.iter().flat_map(|command| &command.redirects);
            commands.iter().flat_map(|command| &command.words).chain(redirected.map(|to| &to.file))
        };
        let has = |is_so: fn(&WordPart) -> bool| words().flat_map(|word| &word.parts).any(is_so);
        let has_unquoted = |is_so: fn(&str) -> bool| {
            let mut parts = words().flat_map(|word| &word.parts);
            parts.any(|part| matches!(part, WordPart::Text { text, quoted: false } if is_so(text)))
        };
        let only_assigns = any(|command| {
            command.words.last().is_some_and(assigns) && command.words.iter().all(assigns)
        });
        let has_variable =
            has(|part| matches!(part, WordPart::Variable { name, .. } if name != "HOME"));
        let has_substitution = line.has_substitution;
        let is_in_text = |word: &Word| {
            word.raw.contains('"')
                && word.raw.contains(" $")
                && word.parts.iter().any(|part| matches!(part, WordPart::Variable { .. }))
        };
        let cases = [
            (Self::Unmeasured, has_variable && only_assigns || words().any(is_in_text)),
            (
                Self::Unmeasured,
                only_assigns && (commands.len() == 1 || line.text.contains("PATH=")),
            ),
            (
                Self::Opaque("a variable"),
                has_variable || words().any(|word| word.raw.contains("${HOME")),
            ),
            (
                Self::Opaque("braces"),
                within(Compound::Braces)
                    || has_unquoted(|text| text.contains('{') && text.contains(',')),
            ),
            (
                Self::Opaque("a comment after a redirection"),
                line.has_comment && line.text.lines().any(comments_on_redirection),
            ),
            (Self::Nested("a substitution"), has_substitution),
            (
                Self::Opaque("a variable"),
                has(|part| matches!(part, WordPart::Opaque | WordPart::OwnPath { .. })),
            ),
            (
                Self::Opaque("an escaped space"),
                words().any(|word| word.raw.contains("\\ ") && !word.raw.contains(['"', '\''])),
            ),
            (Self::Nested("a subshell"), within(Compound::Subshell)),
            (
                Self::Nested("a command in the background"),
                any(|command| command.join == Join::Background),
            ),
            (Self::Decorated("a comment"), line.has_comment),
            (Self::Decorated("`if` or a loop"), any(|command| command.within.is_some())),
            (Self::Decorated("`&>`"), line.redirects_both),
            (
                Self::Decorated("`~` or $HOME"),
                has(|part| matches!(part, WordPart::Tilde | WordPart::Variable { .. })),
            ),
            (Self::Decorated("brackets"), has_unquoted(|text| text.contains('['))),
            (Self::Decorated("a redirection alone"), any(|command| command.words.is_empty())),
            (
                Self::Decorated("an assignment"),
                any(|command| command.words.first().is_some_and(assigns)),
            ),
            (
                Self::Decorated("`time`"),
                any(|command| command.words.first().is_some_and(|word| word.raw == "time")),
            ),
        ];
        cases.into_iter().find(|(_, applies)| *applies).map_or(Self::Plain, |(form, _)| form)
    }
}

/// Whether a hook's `if` is true because Claude Code cannot tell what the line runs. Where one
/// command has a plain expansion among its arguments, it can still tell the program.
pub fn always_meets(line: &CommandLine, specifier: &str) -> bool {
    let is_unclear =
        matches!(Form::of(line), Form::Opaque(_) | Form::Unmeasured) || line.has_substitution;
    let is_simple = |command: &SimpleCommand| {
        let expands_in_quotes = |word: &Word| word.raw.contains('"') && word.literal().is_none();
        let starts_plainly =
            command.words.first().is_some_and(|word| !assigns(word) && word.raw != "time");
        starts_plainly
            && command.within.is_none()
            && command.redirects.is_empty()
            && !command.words.iter().any(expands_in_quotes)
    };
    let has_clear_program = matches!(&line.commands[..], [only] if is_simple(only))
        && !line.text.contains(['\'', '{', '&', '|', ';', '>', '#']);
    let names_a_program = specifier
        .strip_suffix('*')
        .is_some_and(|rest| !rest.trim_end_matches([':', ' ']).contains([' ', '*']));
    !line.is_whole || is_unclear && !(has_clear_program && names_a_program)
}

fn comments_on_redirection(line: &str) -> bool {
    let Some((command, _)) = line.split_once(" #") else { return false };
    let mut words = command.split_whitespace().rev();
    words.next().is_some_and(|last| last.contains('>'))
        || words.next().is_some_and(|operator| operator.ends_with(['>', '<']))
}

fn assigns(word: &Word) -> bool {
    word.assignment().is_some()
}

/// Whether a read-only command stays so behind its wrappers.
pub fn is_lightly_wrapped(command: &SimpleCommand) -> bool {
    let wrappers = &command.words[..command.words.len() - behind_wrappers(&command.words).len()];
    wrappers.iter().all(|word| !matches!(word.raw.as_str(), "nice" | "nohup" | "stdbuf"))
}
