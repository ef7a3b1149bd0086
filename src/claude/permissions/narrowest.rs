//! The rule that allows one command, and as little else as is of use.

use super::any_code::runners;
use super::any_code::{is_dropped_in_auto_mode, runs_any_code};
use super::command::raw_text;
use crate::claude::facts::commands::{
    HAS_GROUPS, READ_ONLY, READS_OPERANDS, WRITES_OPERANDS, lists,
};
use crate::claude::facts::commands::{NEEDS_EXACT_RULE, RUNS_ELSEWHERE};
use crate::syntax::shell::Word;

/// The program and its subcommand with any arguments; or else, the very command. No rule
/// stands for just one command that has a `*`.
pub fn narrowest_rule(words: &[Word]) -> Option<String> {
    let assignments = words.iter().take_while(|word| word.is_assignment()).count();
    let prefix =
        narrow_length(&words[assignments..]).map(|length| raw_text(&words[..assignments + length]));
    let exact = || Some(raw_text(words).replace('\\', "\\\\")).filter(|it| !it.contains('*'));
    prefix.map(|it| it + " *").or_else(exact).map(|specifier| format!("Bash({specifier})"))
}

/// How many words must stand before a wildcard, if any number will do.
fn narrow_length(words: &[Word]) -> Option<usize> {
    let is_subcommand = |word: &&Word| {
        word.raw.starts_with(|c: char| c.is_ascii_lowercase())
            && word.raw.chars().all(|c| c.is_ascii_alphanumeric() || "-:_".contains(c))
    };
    let text = raw_text(words) + " ";
    let after = |command: &str| text.strip_prefix(command)?.strip_prefix(' ');
    let takes_text = |command: &str| {
        let program = command.split(' ').next().unwrap_or_default();
        [READ_ONLY, READS_OPERANDS, WRITES_OPERANDS, NEEDS_EXACT_RULE]
            .iter()
            .any(|names| lists(names, program))
    };
    if takes_text(&text)
        || runners().filter_map(after).any(takes_text)
        || RUNS_ELSEWHERE.split(',').any(|it| after(it).is_some())
    {
        return None;
    }
    let is_narrow = |length: &usize| {
        let prefix = raw_text(&words[..*length]);
        let specifier = format!("{prefix} *");
        let is_group = HAS_GROUPS.split(',').any(|group| {
            prefix == group
                || prefix
                    .rsplit_once(' ')
                    .is_some_and(|(program, _)| program == group && !group.contains(' '))
        });
        !is_group && !runs_any_code(&specifier) && !is_dropped_in_auto_mode(&specifier)
    };
    (2..=words.iter().skip(1).take_while(is_subcommand).count() + 1).find(is_narrow)
}
