//! A Bash command as rules see it: its parts, and the spellings of each that a rule can match.

use super::pattern::matches_wildcard;
use crate::claude::facts::commands::RUNNERS;
use crate::claude::facts::commands::{HARMLESS_VARIABLES, LOCALE_VARIABLES, lists};
use crate::syntax::shell::{Word, WordPart};

/// Whether the specifier of a Bash rule matches one spelling of a command.
pub fn matches(specifier: &str, command: &str) -> bool {
    if let Some(prefix) = specifier.strip_suffix(":*") {
        return command
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    }
    let specifier = specifier.trim();
    if specifier.matches('*').count() == specifier.matches("\\*").count() {
        return specifier == command;
    }
    let without_arguments = specifier.strip_suffix(" *").filter(|program| !program.contains('*'));
    without_arguments == Some(command) || matches_wildcard(specifier, command)
}

pub fn is_exact(specifier: &str) -> bool {
    !specifier.contains('*')
}

pub fn raw_text(words: &[Word]) -> String {
    words.iter().map(|word| word.raw.as_str()).collect::<Vec<_>>().join(" ")
}

/// Each word without its quotes.
pub fn texts(words: &[Word]) -> Vec<String> {
    words.iter().map(|word| word.literal().unwrap_or_else(|| word.raw.clone())).collect()
}

pub fn has_glob(word: &Word) -> bool {
    let is_glob = |part: &WordPart| matches!(part, WordPart::Text { text, quoted: false } if text.contains(['*', '?']));
    word.parts.iter().any(is_glob)
}

/// How many of the first `words` only wrap the command that follows, for every kind of rule.
fn wrapper_length(words: &[Word]) -> usize {
    let texts: Vec<_> = words.iter().take(5).map(|word| word.raw.as_str()).collect();
    let is_number = |text: &str| text.trim_end_matches(['s', 'm', 'h', 'd']).parse::<f64>().is_ok();
    let is_harmless = |(name, value): (&str, Word)| {
        let is_locale = |text: &str| text == "C" || text.ends_with(".UTF-8");
        lists(HARMLESS_VARIABLES, name)
            || lists(LOCALE_VARIABLES, name) && value.literal().is_some_and(|text| is_locale(&text))
    };
    match texts[..] {
        ["timeout", "-k" | "-s", _, span, _] if is_number(span) => 4,
        ["timeout", flag, span, _, ..] if flag.starts_with("--") && is_number(span) => 3,
        ["nice", "-n", level, _, ..] if is_number(level) => 3,
        ["timeout" | "nice", number, _, ..] if is_number(number) => 2,
        ["stdbuf", flag, _, ..] if flag.starts_with('-') => 2,
        ["time" | "nohup" | "nice" | "command", next, ..] if !next.starts_with('-') => 1,
        [_, _, ..] => words[0].assignment().is_some_and(is_harmless).into(),
        _ => 0,
    }
}

/// `words` without the wrappers that every rule looks past.
pub fn behind_wrappers(mut words: &[Word]) -> &[Word] {
    while let length @ 1.. = wrapper_length(words) {
        words = &words[length..];
    }
    words
}

/// The same, and without `env` and any assignment.
pub fn behind_assignments(mut words: &[Word]) -> &[Word] {
    loop {
        words = behind_wrappers(words);
        match words {
            [first, rest @ ..] if first.assignment().is_some() => words = rest,
            [first, _, ..] if first.raw == "env" => words = &words[1..],
            _ => return words,
        }
    }
}

/// The command after a plain `xargs`.
pub fn behind_xargs(words: &[Word]) -> Option<&[Word]> {
    let (first, rest) = words.split_first()?;
    (first.raw == "xargs" && !rest.first()?.raw.starts_with('-')).then_some(rest)
}

/// The command as typed, and behind each wrapper, assignment and runner in turn.
fn layers(mut words: &[Word]) -> Vec<&[Word]> {
    /// No one wraps a command more often, and the bound keeps the work linear.
    const MOST_LAYERS: usize = 32;
    let mut layers = Vec::new();
    while let Some(first) = words.first().filter(|_| layers.len() < MOST_LAYERS) {
        layers.push(words);
        let prefix = match lists(RUNNERS, &first.raw) {
            true => 1 + words[1..].iter().take_while(|word| word.raw.starts_with('-')).count(),
            false => first.assignment().is_some().into(),
        };
        match wrapper_length(words).max(prefix) {
            0 => break,
            length => words = &words[length..],
        }
    }
    layers
}

/// Each layer of one command, with and without its quotes.
pub fn spellings_of(words: &[Word]) -> Vec<String> {
    let both = |words: &[Word]| [raw_text(words), texts(words).join(" ")];
    let mut spellings: Vec<_> = layers(words).into_iter().flat_map(both).collect();
    spellings.dedup();
    spellings
}

/// The same, and each without its program's folder.
pub fn suspect_spellings_of(words: &[Word]) -> Vec<String> {
    let spellings = spellings_of(words);
    let without_folder = |spelling: &String| {
        let program = spelling.split(' ').next().filter(|program| !program.contains('='))?;
        program.rfind('/').map(|slash| spelling[slash + 1..].to_owned())
    };
    let bare = spellings.iter().filter_map(without_folder).collect();
    [spellings, bare].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_ends_at_a_space_and_only_the_last_colon_marks_one() {
        for (specifier, command, is_match) in [
            ("npm test:*", "npm test", true),
            ("npm test:*", "npm test:ci", false),
            ("npm test *", "npm test", true),
            ("npm test*", "npm test:ci", true),
            ("git * --force", "git push --force", true),
            ("git * --force:*", "git push --force", false),
            ("git push :*", "git push x", false),
            ("git:* --force", "git push --force", false),
        ] {
            assert_eq!(matches(specifier, command), is_match, "{specifier} {command}");
        }
    }
}
