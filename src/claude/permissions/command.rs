//! A Bash command as rules see it: its parts, and the spellings of each that a rule can match.

use super::pattern::matches_wildcard;
use crate::claude::shell::lexer;
use crate::claude::shell::syntax::{Script, SimpleCommand, Word};

/// Variables that an allow rule looks past.
#[rustfmt::skip]
pub const HARMLESS_VARIABLES: [&str; 11] = [
    "NODE_ENV", "CI", "TZ", "RUST_LOG", "RUST_BACKTRACE", "NO_COLOR", "FORCE_COLOR", "GOOS",
    "CGO_ENABLED", "PYTHONUNBUFFERED", "TERM",
];

/// Whether the specifier of a Bash rule matches one spelling of a command.
pub fn matches(specifier: &str, command: &str) -> bool {
    if let Some(prefix) = specifier.strip_suffix(":*") {
        return command
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    }
    let specifier = specifier.trim();
    let without_arguments = specifier.strip_suffix(" *").filter(|program| !program.contains('*'));
    without_arguments == Some(command) || matches_wildcard(specifier, command)
}

pub fn is_exact(specifier: &str) -> bool {
    !specifier.contains('*')
}

pub fn spelt(words: &[Word]) -> String {
    words.iter().map(|word| word.raw.as_str()).collect::<Vec<_>>().join(" ")
}

/// How many of the first `words` only wrap the command that follows, for every kind of rule.
pub fn wrapper_length(words: &[Word]) -> usize {
    let texts: Vec<_> = words.iter().take(4).map(|word| word.raw.as_str()).collect();
    let is_number = |text: &str| text.trim_end_matches(['s', 'm', 'h', 'd']).parse::<f64>().is_ok();
    match texts[..] {
        ["timeout", span, _, ..] if is_number(span) => 2,
        ["nice", "-n", level, _] if is_number(level) => 3,
        ["stdbuf", flag, _, ..] if flag.starts_with('-') => 2,
        ["time" | "nohup" | "nice", next, ..] if !next.starts_with('-') => 1,
        [_, _, ..] => usize::from(
            words[0].assignment().is_some_and(|(name, _)| HARMLESS_VARIABLES.contains(&name)),
        ),
        _ => 0,
    }
}

/// `words` without the wrappers that every rule looks past.
pub fn unwrapped(mut words: &[Word]) -> &[Word] {
    while let length @ 1.. = wrapper_length(words) {
        words = &words[length..];
    }
    words
}

/// The command after a plain `xargs`.
pub fn behind_xargs(words: &[Word]) -> Option<&[Word]> {
    let (first, rest) = words.split_first()?;
    (first.raw == "xargs" && !rest.first()?.raw.starts_with('-')).then_some(rest)
}

/// The command as typed, and behind each wrapper, assignment, `env` and `xargs` in turn.
pub fn layers(mut words: &[Word]) -> Vec<&[Word]> {
    /// No one wraps a command more often, and the bound keeps the work linear.
    const MOST_LAYERS: usize = 32;
    let mut layers = Vec::new();
    while let Some(first) = words.first().filter(|_| layers.len() < MOST_LAYERS) {
        layers.push(words);
        let is_prefix =
            first.assignment().is_some() || first.raw == "env" || behind_xargs(words).is_some();
        match wrapper_length(words).max(usize::from(is_prefix)) {
            0 => break,
            length => words = &words[length..],
        }
    }
    layers
}

/// A command line, with the commands inside its substitutions.
pub struct CommandLine {
    pub text: String,
    pub script: Script,
    inner: Vec<Script>,
}

impl CommandLine {
    pub fn parse(text: &str) -> Self {
        const MOST_SUBSTITUTIONS: usize = 64;
        let mut script = lexer::split(text);
        let (mut inner, mut pending) = (Vec::new(), script.substitutions.clone());
        while inner.len() < MOST_SUBSTITUTIONS
            && let Some(text) = pending.pop()
        {
            let nested = lexer::split(&text);
            pending.extend(nested.substitutions.iter().cloned());
            inner.push(nested);
        }
        script.whole &= pending.is_empty() && inner.iter().all(|nested| nested.whole);
        Self { text: text.trim().to_owned(), script, inner }
    }

    pub fn all_parts(&self) -> impl Iterator<Item = &SimpleCommand> {
        [&self.script].into_iter().chain(&self.inner).flat_map(|script| &script.commands)
    }

    /// What a hook's `if` is compared with.
    pub fn spellings(&self) -> Vec<String> {
        let parts = self.all_parts().flat_map(|part| layers(&part.words)).map(spelt);
        parts.collect()
    }

    /// What deny and ask rules are compared with: also the whole line, and a program without its folder.
    pub fn suspect_spellings(&self) -> Vec<String> {
        let parts = self.spellings();
        let without_folder = |part: &String| {
            let program = part.split(' ').next().filter(|program| !program.contains('='))?;
            program.rfind('/').map(|slash| part[slash + 1..].to_owned())
        };
        let bare: Vec<_> = parts.iter().filter_map(without_folder).collect();
        [vec![self.text.clone()], parts, bare].concat()
    }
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
