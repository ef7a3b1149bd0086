//! What a shell script's text gives away, without asking a shell.

use crate::claude::shell::statements::Statement;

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
    let is_handover = |statement: &str| {
        let statement = statement.replace(['"', '\'', '{', '}'], "");
        let words = statement.split(|c: char| c.is_whitespace() || "()".contains(c));
        let words = words.take_while(|word| !["echo", "printf"].contains(word));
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
    let text = text.replace("\\\n", " ");
    code_lines(&text).filter(may_be_one).flat_map(|it| it.split([';', '&', '|'])).any(is_handover)
}

/// Only a script that is ready for bash asks whether it is in it.
pub fn asks_for_bash(text: &str) -> bool {
    code_lines(text).any(|line| line.contains("BASH_VERSION"))
}

/// What a script runs unless it has left early. A file that it sources may do anything.
fn top_level(statements: &[Statement]) -> impl Iterator<Item = &Statement> {
    let is_last = |it: &Statement| match it.program() {
        Some("exit" | ".") => true,
        Some("exec") => it.words.len() > 1,
        _ => false,
    };
    statements.iter().filter(|it| it.is_top_level).take_while(move |it| !is_last(it))
}

/// Those before the first `exit` with success that a condition could lead to, as on another system.
pub fn before_early_success(statements: &[Statement]) -> &[Statement] {
    let succeeds = |it: &Statement| it.arguments().all(|code| code == "0");
    let exit = statements.iter().position(|it| it.program() == Some("exit") && succeeds(it));
    &statements[..exit.unwrap_or(statements.len())]
}

/// Whether the script makes a `source` of its own.
pub fn defines_source(text: &str) -> bool {
    ["source()", "source ()", "alias source="].iter().any(|shim| text.contains(shim))
}

fn sets(statement: &Statement, is_option: fn(&str) -> bool) -> bool {
    statement.program() == Some("set") && statement.arguments().any(is_option)
}

/// A bad option ends the shell, even before `|| true`.
pub fn sets_pipefail(statements: &[Statement]) -> bool {
    top_level(statements).any(|it| sets(it, |option| option == "pipefail"))
}

/// A command of bash's that dash looks for as a program.
pub fn bash_command(statement: &Statement) -> Option<&str> {
    statement.program().filter(|it| ["[[", "source"].contains(it) && statement.words.len() > 1)
}

/// The `bash_command` at which `set -e` ends the script.
pub fn fatal_bash_command(statements: &[Statement]) -> Option<&str> {
    let is_errexit = |it: &str| it == "errexit" || it.starts_with('-') && it.contains('e');
    let strict = top_level(statements).skip_while(|it| !sets(it, is_errexit));
    let strict = strict.take_while(|it| !sets(it, |option| option.starts_with('+')));
    strict.filter(|it| !it.is_tested).find_map(bash_command)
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
