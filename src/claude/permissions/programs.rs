//! Programs that Claude Code knows something about: which only read, and which files they touch.

/// What a command needs when no rule allows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// It runs without asking.
    ReadOnly,
    /// It runs without asking in `acceptEdits`.
    EditsFiles,
    /// It has a list of safe flags, of which only the common ones were measured.
    Unmeasured,
    Other,
}

/// Read-only programs, each with the flags that are known to keep it so: short ones as letters.
/// `*` is any flag.
#[rustfmt::skip]
const READ_ONLY: [(&str, &str); 14] = [
    ("ls cat head tail wc stat du df diff cmp cut tr nl tac echo", "*"),
    ("basename dirname realpath readlink seq true false sleep which type id uname test cd", "*"),
    ("grep", "cEFhHiIlLnoPqrRsvwxABCem --include --exclude --exclude-dir --color --count"),
    ("rg", "cFiIlnNoSvwABCegt --files --hidden --glob --type --count --no-heading"),
    ("sort", "fhknrtuV"),
    ("file", "bi"),
    ("tree", "adIL"),
    ("jq", "cer"),
    ("md5sum sha256sum", ""),
    ("printf", ""),
    ("pwd whoami hostname uptime history", ""),
    ("date", "u"),
    ("ps", ""),
    ("find", "-name -iname -type -maxdepth -mindepth -path -not -o -size -mtime -newer -print -empty"),
];

#[rustfmt::skip]
const READ_ONLY_GIT: [(&str, &str); 8] = [
    ("status", "bsu --short --branch --porcelain"),
    ("log", "np0123456789 --oneline --stat --graph --all --decorate --author --since --format --pretty"),
    ("diff", "w --stat --cached --staged --name-only --name-status --quiet"),
    ("show", "--stat --name-only --oneline"),
    ("branch", "arv --all --list --show-current"),
    ("rev-parse", "--show-toplevel --abbrev-ref --short"),
    ("blame ls-files describe reflog shortlog grep tag", ""),
    ("remote", "v"),
];

const READ_ONLY_LINES: [&str; 5] =
    ["node --version", "python3 --version", "docker ps", "git stash list", "git worktree list"];

/// Flags that were measured to ask.
#[rustfmt::skip]
const ASKS: [(&str, &str); 8] = [
    ("find", "-delete -exec -execdir -ok"),
    ("sort", "-o"),
    ("sed", "-i"),
    ("git log", "--quiet --force"),
    ("git status", "--force --quiet"),
    ("git diff", "--force"),
    ("git branch", "-d -D -m --force --quiet"),
    ("git", "-C -c"),
];

/// Other programs and git commands that have read-only forms.
#[rustfmt::skip]
const PARTLY_READ_ONLY: [&str; 48] = [
    "uniq", "sed", "fd", "man", "base64", "xxd", "od", "hexdump", "strings", "netstat", "ss", "lsof",
    "pgrep", "free", "nproc", "groups", "locale", "cal", "column", "paste", "rev", "comm", "fold",
    "expand", "fmt", "expr", "getconf", "sha1sum", "egrep", "fgrep", "tput", "ip", "ifconfig", "arch",
    "[", "alias", "command", "git config", "git stash", "git cat-file", "git rev-list", "git ls-remote",
    "git ls-tree", "git merge-base", "git for-each-ref", "docker images", "docker logs", "docker inspect",
];

const EDITS_FILES: [&str; 5] = ["mkdir", "touch", "rm", "rmdir", "cp"];

#[rustfmt::skip]
const READS_OPERANDS: [&str; 24] = [
    "ls", "cat", "head", "tail", "wc", "grep", "rg", "find", "cd", "diff", "cmp", "stat", "file", "sort",
    "cut", "nl", "tac", "jq", "md5sum", "sha256sum", "sed", "uniq", "awk", "strings",
];
const WRITES_OPERANDS: [&str; 7] = ["mkdir", "touch", "rm", "rmdir", "cp", "mv", "tee"];

/// Programs whose first operand is no file.
const PATTERN_FIRST: [&str; 5] = ["grep", "rg", "sed", "jq", "awk"];

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

fn flags_of(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(names, _)| lists(names, name)).map(|(_, flags)| *flags)
}

fn is_known_flag(known: &str, flag: &str) -> bool {
    let letters =
        known.split(' ').next().filter(|letters| !letters.starts_with('-')).unwrap_or_default();
    let is_cluster = !flag.starts_with("--")
        && flag.chars().skip(1).all(|c| letters.contains(c) || c.is_ascii_digit());
    known == "*" || is_cluster || lists(known, flag.split('=').next().unwrap_or(flag))
}

pub fn class_of(words: &[&str]) -> Class {
    let Some((&program, args)) = words.split_first() else { return Class::Other };
    let two_words = words[..words.len().min(2)].join(" ");
    let is_named = |name: &str| name == program || name == two_words;
    let flags = || args.iter().filter(|arg| arg.starts_with('-'));
    let asks = |&(name, asking): &(&str, &str)| match name {
        "git" => program == name && args.first().is_some_and(|flag| lists(asking, flag)),
        _ => is_named(name) && flags().any(|flag| lists(asking, flag)),
    };
    let has_operand = args.iter().skip(1).any(|arg| !arg.starts_with('-'));
    let known = match (program, args) {
        _ if READ_ONLY_LINES.contains(&words.join(" ").as_str()) => return Class::ReadOnly,
        _ if ASKS.iter().any(asks) => return Class::Other,
        _ if EDITS_FILES.contains(&program) => return Class::EditsFiles,
        ("git", ["branch" | "tag" | "remote" | "reflog", ..]) if has_operand => {
            return if flags().next().is_none() && matches!(args[0], "branch" | "tag") {
                Class::Other
            } else {
                Class::Unmeasured
            };
        }
        ("git", ["stash"]) | ("git", ["stash", "pop" | "push" | "drop" | "apply", ..]) => {
            return Class::Other;
        }
        ("git", [command, ..]) => flags_of(&READ_ONLY_GIT, command),
        ("pwd" | "whoami" | "hostname" | "uptime" | "history", [_, ..]) => {
            return Class::Unmeasured;
        }
        _ => flags_of(&READ_ONLY, program),
    };
    match known {
        Some(known) if flags().all(|flag| is_known_flag(known, flag)) => Class::ReadOnly,
        Some(_) => Class::Unmeasured,
        None if PARTLY_READ_ONLY.iter().any(|name| is_named(name)) => Class::Unmeasured,
        None if matches!(args, ["--version" | "--help" | "-v" | "-h"]) => Class::Unmeasured,
        None => Class::Other,
    }
}

/// A file that a command names: its place among the words, and whether it is written.
pub fn files_of(words: &[&str]) -> Vec<(usize, bool)> {
    let Some(program) = words.first() else { return Vec::new() };
    let writes = WRITES_OPERANDS.contains(program);
    if !writes && !READS_OPERANDS.contains(program) {
        return Vec::new();
    }
    let end = match *program {
        "find" => words.iter().position(|word| word.starts_with('-')).unwrap_or(words.len()),
        _ => words.len(),
    };
    let operands = (1..end).filter(|&at| !words[at].starts_with('-'));
    let operands: Vec<_> = operands.skip(usize::from(PATTERN_FIRST.contains(program))).collect();
    let is_source = |at: usize| *program == "cp" && Some(&at) != operands.last();
    operands.iter().map(|&at| (at, writes && !is_source(at))).collect()
}

/// Without an operand these read the working folder.
pub fn reads_working_folder(program: &str) -> bool {
    matches!(program, "ls" | "find" | "rg")
}
