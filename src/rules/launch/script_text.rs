//! What a shell script's text gives away, without asking a shell.

use crate::claude::shell::lexer;
use crate::claude::shell::syntax::{Join, SimpleCommand, Word};

/// Words that come in pairs.
const BLOCKS: [(&str, &str); 3] = [("if", "fi"), ("case", "esac"), ("do", "done")];
/// How a script names its own file, without quotes and braces.
const OWN_NAMES: [&str; 3] = ["$0", "$BASH_SOURCE", "$BASH_SOURCE[0]"];

pub fn has_open_block(text: &str) -> bool {
    let statements = code_lines(text).flat_map(|line| line.split(';'));
    let mut open = [0_isize; BLOCKS.len()];
    for word in statements.filter_map(|statement| statement.split_whitespace().next()) {
        for (count, (opens, closes)) in open.iter_mut().zip(BLOCKS) {
            *count += isize::from(word == opens) - isize::from(word == closes);
        }
    }
    open != [0; BLOCKS.len()] || text.contains("\n<<<<<<< ")
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.starts_with('#'))
}

/// Whether the script has another program read it, as `exec bash "$0"` does.
pub fn hands_itself_over(text: &str) -> bool {
    let is_handover = |line: &str| {
        let line = line.replace(['"', '\'', '{', '}'], "");
        let words = line.split(|c: char| c.is_whitespace() || ";&|()".contains(c));
        let words: Vec<_> = words.filter(|it| !it.is_empty() && !it.starts_with('-')).collect();
        let is_variable = |word: &str| word.starts_with('$') && !word.contains(['/', '@', '*']);
        let exec = words.iter().position(|word| *word == "exec").unwrap_or(usize::MAX);
        words.iter().zip(words.iter().skip(1)).enumerate().any(|(at, (before, word))| {
            let is_shell = before.ends_with("sh") && !before.contains('.');
            let (is_own, replaces) = (OWN_NAMES.contains(word), at >= exec);
            is_own && (is_shell || replaces && *before != "dirname")
                || replaces && is_shell && word.len() > 1 && is_variable(word)
        })
    };
    let may_be_one = |line: &&str| line.contains("exec") || line.contains("sh ");
    // Only a script that expects another shell asks which one it is in.
    code_lines(text).any(|line| line.contains("BASH_VERSION"))
        || code_lines(&text.replace("\\\n", " ")).filter(may_be_one).any(is_handover)
}

/// Whether every run of the script gets to a `set -o pipefail`.
pub fn surely_sets_pipefail(text: &str) -> bool {
    let script = lexer::split(text);
    let is = |command: &SimpleCommand, words: &[&str]| {
        command.words.iter().filter_map(Word::bare).any(|word| words.contains(&word))
    };
    let mut reached = (script.leading().0.iter())
        .take_while(|it| it.join == Join::Sequence && !is(it, &["exit", "exec", "."]));
    reached.any(|it| it.words.first().and_then(Word::bare) == Some("set") && is(it, &["pipefail"]))
}

/// A command of bash's that dash looks for as a program, and then goes on without.
pub fn bash_command(text: &str) -> Option<&'static str> {
    let statements = code_lines(text).flat_map(|line| line.split([';', '&', '|']));
    let mut programs = statements.filter_map(|statement| {
        let mut words = statement.split_whitespace();
        words.find(|word| !["if", "elif", "while", "then", "!"].contains(word))
    });
    programs.find_map(|program| ["[[", "source"].into_iter().find(|word| *word == program))
}

/// The text through the first line on which the shell replaces itself, whatever came before.
pub fn up_to_last_command(text: &str) -> Option<&str> {
    let starts_program = |rest: &str| {
        !rest.trim_start().trim_start_matches(char::is_numeric).starts_with(['<', '>', '&', '{'])
    };
    let mut end = 0;
    let mut lines = text.split_inclusive('\n').inspect(|line| end += line.len());
    lines.find(|line| line.strip_prefix("exec ").is_some_and(starts_program))?;
    Some(&text[..end])
}
