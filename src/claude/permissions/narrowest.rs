//! The rule that allows one command, and as little else as is of use.

use super::any_code::{is_dropped_in_auto_mode, runs_any_code};
use super::command::raw_text;
use crate::claude::facts::commands::{
    HAS_GROUPS, READ_ONLY, READS_OPERANDS, WRITES_OPERANDS, lists,
};
use crate::syntax::shell::Word;

/// The program and its subcommand with any arguments; or else, the very command. No rule
/// stands for just one command that has a `*`.
pub fn narrowest_rule(words: &[Word]) -> Option<String> {
    let is_subcommand = |word: &&Word| {
        word.raw.starts_with(|c: char| c.is_ascii_lowercase())
            && word.raw.chars().all(|c| c.is_ascii_alphanumeric() || "-:_".contains(c))
    };
    let takes_text = |word: &Word| {
        [READ_ONLY, READS_OPERANDS, WRITES_OPERANDS].iter().any(|names| lists(names, &word.raw))
    };
    let most = if words.first().is_some_and(takes_text) {
        0
    } else {
        words.iter().skip(1).take_while(is_subcommand).count()
    };
    let is_narrow = |prefix: &String| {
        let specifier = format!("{prefix} *");
        let is_group = HAS_GROUPS.split(',').any(|group| {
            *prefix == group
                || prefix
                    .rsplit_once(' ')
                    .is_some_and(|(program, _)| program == group && !group.contains(' '))
        });
        !is_group && !runs_any_code(&specifier) && !is_dropped_in_auto_mode(&specifier)
    };
    let prefix = (2..=most + 1).map(|length| raw_text(&words[..length])).find(is_narrow);
    let exact = || Some(raw_text(words).replace('\\', "\\\\")).filter(|it| !it.contains('*'));
    prefix.map(|it| it + " *").or_else(exact).map(|specifier| format!("Bash({specifier})"))
}
