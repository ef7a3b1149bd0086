//! How far Claude Code follows a line's shell syntax.

use super::command::behind_assignments;
use super::command::behind_wrappers;
use super::here_document;
use crate::claude::facts::commands::{EVALUATES, KNOWN_VARIABLES, lists};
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

/// What an expansion does to its line, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Expansion {
    None,
    /// It stands in quoted text or in an assignment, where it cannot become a path or a flag.
    Harmless,
    Substitution,
    Variable,
}

impl Form {
    pub fn of(line: &CommandLine) -> Self {
        let commands = &line.commands;
        let any = |is_so: fn(&SimpleCommand) -> bool| commands.iter().any(is_so);
        let within = |compound| commands.iter().any(|command| command.within == Some(compound));
        let words = || {
            commands.iter().chain(&line.substituted).flat_map(|command| {
                let files = command.redirects.iter().map(|to| &to.file);
                command.words.iter().chain(files).chain(&command.here_strings)
            })
        };
        let has_unquoted = |is_so: fn(&str) -> bool| {
            let mut parts = words().flat_map(|word| &word.parts);
            parts.any(|part| matches!(part, WordPart::Text { text, quoted: false } if is_so(text)))
        };
        let starts_with = |names| {
            commands.iter().any(|it| {
                behind_assignments(&it.words).first().is_some_and(|word| lists(names, &word.raw))
            })
        };
        let expansion =
            words().map(|word| expansion_of(line, word)).max().unwrap_or(Expansion::None);
        let has_list =
            |text: &str| text.contains('{') && (text.contains(',') || text.contains(".."));
        let hides_comment = |word: &Word| {
            !word.raw.contains("<<")
                && word.raw.lines().skip(1).any(|line| line.trim_start().starts_with('#'))
        };
        let quoted_breaks: usize = words().map(|word| word.raw.matches('\n').count()).sum();
        let has_message = words().any(|word| word.raw.contains("<<") && word.raw.contains('\n'));
        let cases = [
            (
                Self::Unmeasured,
                matches!(&commands[..], [only] if only_assigns(only))
                    && line.substituted.is_empty(),
            ),
            (Self::Opaque("a variable"), expansion == Expansion::Variable),
            (Self::Opaque("braces"), within(Compound::Braces) || has_unquoted(has_list)),
            (Self::Opaque("a quote after a brace"), has_quote_in_braces(&line.text)),
            (
                Self::Opaque("such a here-document"),
                line.has_here_document && !here_document::are_all_plain(&line.text),
            ),
            (
                Self::Opaque("a comment after a redirection"),
                line.has_comment && line.text.lines().any(comments_on_redirection),
            ),
            (
                Self::Opaque("a word that starts with `=`"),
                words().any(|word| {
                    word.raw.strip_prefix('=').is_some_and(|it| it.starts_with(char::is_alphabetic))
                }),
            ),
            (
                Self::Nested("a substitution"),
                expansion == Expansion::Substitution
                    || line.substituted.iter().any(|it| it.join == Join::Pipe),
            ),
            (
                Self::Opaque("an escaped space"),
                words().any(|word| word.raw.contains("\\ ") && !word.raw.contains(['"', '\''])),
            ),
            (Self::Nested("a variable"), line.uses_own_variable),
            (
                Self::Nested("a change of PATH"),
                any(|it| {
                    only_assigns(it) && it.words.iter().any(|word| word.raw.starts_with("PATH="))
                }),
            ),
            (Self::Nested("`source`, `eval` or the like"), starts_with(EVALUATES)),
            (Self::Nested("a line in quotes that starts with `#`"), words().any(hides_comment)),
            (Self::Nested("a subshell"), within(Compound::Subshell)),
            (Self::Nested("a command in the background"), any(|it| it.join == Join::Background)),
            (Self::Decorated("a comment"), line.has_comment),
            (Self::Decorated("`if` or a loop"), any(|command| command.within.is_some())),
            (
                Self::Decorated("`&>`, `|&` or `!`"),
                line.has_rare_operator || has_unquoted(|text| text.contains('!')),
            ),
            (
                Self::Decorated("a here-document"),
                line.has_here_document || any(|it| !it.here_strings.is_empty()),
            ),
            (Self::Decorated("a line break"), line.line_breaks > quoted_breaks || has_message),
            (Self::Decorated("`~`, `$` or backticks"), expansion == Expansion::Harmless),
            (Self::Decorated("brackets"), has_unquoted(|text| text.contains('['))),
            (Self::Decorated("a redirection alone"), any(|command| command.words.is_empty())),
            (
                Self::Decorated("an assignment"),
                any(|it| it.words.first().is_some_and(assigns)) || starts_with("export"),
            ),
            (
                Self::Decorated("`time`"),
                any(|it| it.words.first().is_some_and(|word| word.raw == "time")),
            ),
            (
                Self::Decorated("a final `;`"),
                line.text.ends_with(';') && !line.text.ends_with("\\;"),
            ),
        ];
        cases.into_iter().find(|(_, applies)| *applies).map_or(Self::Plain, |(form, _)| form)
    }

    /// Whether Claude Code judges each command of the line by itself.
    pub fn is_taken_apart(self) -> bool {
        matches!(self, Self::Plain | Self::Decorated(_))
    }
}

fn expansion_of(line: &CommandLine, word: &Word) -> Expansion {
    let raw = &word.raw;
    let quoted = raw
        .split_once('"')
        .filter(|(before, _)| !before.contains(['$', '`']) && raw.ends_with('"'));
    let has_text = word
        .parts
        .iter()
        .any(|part| matches!(part, WordPart::Text { text, quoted: true } if !text.is_empty()));
    let is_in_text = quoted.is_some() && has_text;
    let holds_document = raw.split("$(").nth(1).is_some_and(|outer| outer.contains("<<"));
    let is_assigned = || {
        line.commands
            .iter()
            .any(|it| only_assigns(it) && it.words.iter().any(|own| own.start == word.start))
    };
    let is_read = |name: &str| {
        let gives = |own: &Word| own.assignment().is_some_and(|(target, _)| target == name);
        let reads = |words: &[Word]| {
            words.first().is_some_and(|it| it.raw == "read")
                && words.iter().any(|it| it.raw == name)
        };
        !line.sets(name)
            && line
                .commands
                .iter()
                .any(|it| reads(&it.words) || only_assigns(it) && it.words.iter().any(gives))
    };
    let of_part = |part: &WordPart| match part {
        WordPart::Text { .. } => Expansion::None,
        WordPart::Tilde => Expansion::Harmless,
        WordPart::Variable { .. } if raw.contains("${") => Expansion::Variable,
        WordPart::Variable { name, .. }
            if name == "HOME" || is_in_text && (lists(KNOWN_VARIABLES, name) || is_read(name)) =>
        {
            Expansion::Harmless
        }
        WordPart::Substitution(_) | WordPart::Opaque if raw.contains("$((") => {
            let sum = raw.split("$((").skip(1).filter_map(|rest| rest.split("))").next());
            match sum.flat_map(str::chars).any(|c| c.is_alphabetic() || c == '$') {
                true => Expansion::Variable,
                false => Expansion::Harmless,
            }
        }
        WordPart::Substitution(_) if raw.starts_with(['<', '>']) => Expansion::Variable,
        WordPart::Substitution(_) if (is_in_text || is_assigned()) && !holds_document => {
            Expansion::Harmless
        }
        WordPart::Substitution(_) => Expansion::Substitution,
        WordPart::Opaque if is_in_text && !raw.replace("$?", "").contains('$') => {
            Expansion::Harmless
        }
        _ => Expansion::Variable,
    };
    let is_escaping = raw.starts_with("$'") || raw.starts_with("$\"");
    if is_escaping {
        Expansion::Variable
    } else {
        word.parts.iter().map(of_part).max().unwrap_or(Expansion::None)
    }
}

/// Claude Code looks for this in the whole text, here-documents included.
fn has_quote_in_braces(text: &str) -> bool {
    let (mut quote, mut is_in_braces, mut chars) = (None, false, text.chars());
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('\\', None | Some('"')) => drop(chars.next()),
            ('\'' | '"', _) if is_in_braces => return true,
            ('\'' | '"', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            ('{', None) => is_in_braces = true,
            ('}', _) => is_in_braces = false,
            _ => {}
        }
    }
    false
}

fn only_assigns(command: &SimpleCommand) -> bool {
    !command.words.is_empty() && command.words.iter().all(assigns)
}

/// Whether a hook's `if` is true because Claude Code cannot tell what the line runs. Where one
/// command has a plain expansion among its arguments, it can still tell the program.
pub fn always_meets(line: &CommandLine, specifier: &str) -> bool {
    let is_unclear = matches!(Form::of(line), Form::Opaque(_) | Form::Unmeasured)
        || !line.substituted.is_empty();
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

/// Whether a read-only command stays so behind its wrappers, and with the line breaks in its quotes.
pub fn may_be_read_only(command: &SimpleCommand) -> bool {
    let words = behind_wrappers(&command.words);
    let wrappers = &command.words[..command.words.len() - words.len()];
    let is_echo = words.first().is_some_and(|word| word.raw == "echo");
    wrappers.iter().all(|word| !matches!(word.raw.as_str(), "nice" | "nohup" | "stdbuf"))
        && (is_echo || words.iter().all(|word| !word.raw.contains('\n')))
}
