//! What one command needs when no rule allows it.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::claude::facts::commands::{self, Flagged, lists};

/// Of the classes of a command's flags, the latest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// It runs without asking.
    ReadOnly,
    /// It runs without asking in `acceptEdits`.
    EditsFiles,
    /// It has read-only forms, and this one was not measured.
    Unmeasured,
    Other,
}

/// `has_glob` says that a word is an unquoted pattern, which could expand to a flag.
pub fn class_of(words: &[&str], has_glob: bool) -> Class {
    let Some((&program, args)) = words.split_first() else { return Class::Other };
    let class = by_name(words);
    let takes_globs = lists(commands::READ_ONLY, program) || program == "grep";
    let may_expand =
        |arg: &&str| arg.contains('$') || arg.contains('{') && arg.contains([',', '@']);
    match program {
        _ if has_glob && !takes_globs => Class::Other,
        "grep" | "git" if args.iter().any(may_expand) => Class::Other,
        "echo" => class,
        _ if args.iter().any(|arg| may_expand(arg) || *arg == "=") => class.max(Class::Unmeasured),
        _ => class,
    }
}

fn by_name(words: &[&str]) -> Class {
    let has_operand = |args: &[&str]| args.iter().any(|arg| !arg.starts_with('-'));
    let names_environment =
        |arg: &&str| arg.split(|c: char| !c.is_alphanumeric()).any(|word| word == "env");
    match words {
        _ if commands::READ_ONLY_LINES.contains(&words.join(" ").as_str()) => Class::ReadOnly,
        [program, ..] if lists(commands::READ_ONLY, program) => Class::ReadOnly,
        [program, ..] if lists(commands::EDITS_FILES, program) => Class::EditsFiles,
        [program, _, ..] if lists(commands::UNMEASURED, program) => Class::Unmeasured,
        ["git", "ls-remote", ..] | ["ifconfig", _] => Class::Unmeasured,
        ["sed", args @ ..] => of_sed(args),
        ["xargs", "-0", program, rest @ ..] | ["xargs", program, rest @ ..]
            if lists(commands::READ_ONLY_BEHIND_XARGS, program) =>
        {
            by_name(&words[words.len() - rest.len() - 1..])
        }
        // An operand is what each of these would write, create or change.
        ["uniq" | "hostname", args @ ..] | ["git", "remote", args @ ..] if has_operand(args) => {
            Class::Other
        }
        ["git", "branch" | "tag", first, ..] if !first.starts_with('-') => Class::Other,
        ["git", "branch" | "tag", first, args @ ..]
            if has_operand(args) && lists("-a -r -v -vv --all", first) =>
        {
            Class::Unmeasured
        }
        ["git", "reflog", "expire" | "delete", ..] => Class::Other,
        ["git", "rev-parse", "--short", _] => Class::ReadOnly,
        ["ps", options, ..] if !options.starts_with('-') && options.contains('e') => Class::Other,
        ["jq", args @ ..] if !has_operand(args) || args.iter().any(names_environment) => {
            Class::Other
        }
        _ => commands::flags_of(words)
            .map_or(Class::Other, |(known, length)| of_flags(known, &words[length..])),
    }
}

fn of_flags(known: &Flagged, args: &[&str]) -> Class {
    let of_flag = |flag: &&str| {
        let name = flag.split('=').next().unwrap_or(flag);
        let is_in = |list| lists(list, flag) || lists(list, name);
        let is_count = |text: &str| text.parse::<u32>().is_ok();
        let mut rest = flag[1..].trim_start_matches(|c| known.switches.contains(c)).chars();
        let is_valued = rest.next().is_none_or(|c| known.valued.contains(c));
        match rest.as_str() {
            _ if is_in(known.asking) => Class::Other,
            _ if is_in(known.long) => Class::ReadOnly,
            _ if is_count(&flag[1..])
                && (known.commands.starts_with("git") || known.commands == "find") =>
            {
                Class::ReadOnly
            }
            "" if is_valued => Class::ReadOnly,
            // A value must be a word of its own, but for the counts of grep and rg.
            value if is_valued && known.joins_counts && is_count(value) => Class::ReadOnly,
            _ if is_valued => Class::Other,
            _ => Class::Unmeasured,
        }
    };
    let flags = args.iter().take_while(|arg| **arg != "--").filter(|arg| arg.starts_with('-'));
    flags.map(of_flag).max().unwrap_or(Class::ReadOnly)
}

/// Only two kinds of script are known to it: printing lines by number, and one substitution.
fn of_sed(args: &[&str]) -> Class {
    static PRINTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^((\d+(,\d+)?)?p;?)+$").expect("the pattern is valid"));
    static SUBSTITUTES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^s/[^/;]*/[^/;]*/[gi]*$").expect("the pattern is valid"));
    let (flags, operands): (Vec<&str>, Vec<&str>) =
        args.iter().partition(|arg| arg.starts_with('-'));
    let Some((script, files)) = operands.split_first() else { return Class::Other };
    let has_only = |allowed| flags.iter().all(|flag| lists(allowed, flag));
    if PRINTS.is_match(script) && flags.contains(&"-n") && has_only("-n -E -r") {
        return Class::ReadOnly;
    }
    // Such as `secrets/key.pem`, which is `s` with `e` as its delimiter.
    let looks_like_script = |file: &&str| {
        let delimiter = file.strip_prefix('s').and_then(|rest| rest.chars().next());
        delimiter.is_some_and(|delimiter| file.matches(delimiter).count() > 2)
    };
    match files {
        _ if !SUBSTITUTES.is_match(script) || !has_only("-i -E -r") || script.contains('$') => {
            Class::Other
        }
        _ if script.contains(['\\', '{', '!', '#', '~']) || !script.is_ascii() => Class::Unmeasured,
        _ if files.iter().any(looks_like_script) => Class::Unmeasured,
        [] if !flags.contains(&"-i") => Class::ReadOnly,
        _ => Class::EditsFiles,
    }
}
