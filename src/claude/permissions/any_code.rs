//! Allow rules that let a command run code of its own choosing.

use super::{Behavior, PermissionRule};
use crate::claude::facts::commands::{ALSO_RUNS_ANY_CODE, RUNS_ANY_CODE, RUNS_ANY_SCRIPT};
use crate::syntax::shell::interpreters;

/// The specifier of a Bash rule, without its program's folder and version.
struct Shape {
    /// What stands before the first wildcard, in lower case.
    start: String,
    has_wildcard: bool,
    /// The wildcard can go on in the middle of a word, as in `py*`.
    is_within_word: bool,
}

impl Shape {
    fn of(specifier: &str) -> Self {
        let spaced = specifier.strip_suffix(":*").map(|prefix| format!("{prefix} *"));
        let text = spaced.as_deref().unwrap_or(specifier).trim().to_lowercase();
        let (start, has_wildcard) =
            text.split_once('*').map_or((&*text, false), |(start, _)| (start, true));
        let (program, rest) = start.split_at(start.find(' ').unwrap_or(start.len()));
        let name = program.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or(program);
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let name = if name.is_empty() { program } else { name };
        let is_within_word = has_wildcard && !start.ends_with(' ');
        Self { start: format!("{name}{rest}").trim_end().to_owned(), has_wildcard, is_within_word }
    }

    /// What it has after `command`, if it starts with that or could.
    fn after(&self, command: &str) -> Option<&str> {
        if self.is_within_word && command.starts_with(&self.start) {
            return Some("");
        }
        let rest = self.start.strip_prefix(command)?;
        (rest.is_empty() || rest.starts_with(' ')).then(|| rest.trim_start())
    }
}

fn is_one_flag(text: &str) -> bool {
    text.starts_with('-') && !text.contains(' ')
}

impl PermissionRule {
    /// Whether auto mode sets it aside, and puts its calls to a model.
    pub fn is_dropped_in_auto_mode(&self) -> bool {
        let is_whole = ["Bash", "Agent"]
            .iter()
            .any(|tool| self.pattern.as_ref().is_ok_and(|it| it.tool == *tool));
        self.behavior == Behavior::Allow
            && self.specifier_for("Bash").map_or(is_whole, is_dropped_in_auto_mode)
    }

    pub fn runs_any_code(&self) -> bool {
        self.behavior == Behavior::Allow
            && self.specifier_for("Bash").map_or_else(|| self.covers_whole("Bash"), runs_any_code)
    }
}

pub fn is_dropped_in_auto_mode(specifier: &str) -> bool {
    let shape = Shape::of(specifier);
    let is_open = |rest: &str| {
        rest.is_empty()
            || is_one_flag(rest)
            || shape.has_wildcard
                && (rest.starts_with('-') || rest.contains('=') && !rest.contains(' '))
    };
    let mut commands = RUNS_ANY_CODE.split(',').chain(RUNS_ANY_SCRIPT.split(','));
    commands.any(|command| shape.after(command).is_some_and(is_open))
}

pub fn runs_any_code(specifier: &str) -> bool {
    /// In bytes. It bounds the depth of `sudo env nice …`.
    const MOST_NESTED: usize = 100;
    const TAKES_CODE: [&str; 8] = ["", "-", "-c", "-e", "-m", "-p", "-u", "-y"];
    let shape = Shape::of(specifier);
    // `* --help` has a wildcard too, but says how the command ends.
    let is_open_ended = specifier.ends_with('*') && specifier.matches('*').count() == 1;
    let allows = |command: &str| match shape.after(command) {
        // The host of `ssh` is followed by any command.
        Some(rest) if is_open_ended && command == "ssh" => !rest.contains(' ') && rest != "-v",
        Some(rest) if is_open_ended => {
            TAKES_CODE.contains(&rest)
                || rest.len() < MOST_NESTED && runs_any_code(&format!("{rest} *"))
        }
        // Alone, an interpreter runs what is piped to it.
        Some(rest) => {
            !shape.has_wildcard
                && ["", "-"].contains(&rest)
                && interpreters::named(command).is_some()
        }
        None => {
            is_open_ended && command.split_once(' ').is_some_and(|(first, _)| first == shape.start)
        }
    };
    runners().any(allows)
}

pub fn runners() -> impl Iterator<Item = &'static str> {
    RUNS_ANY_CODE.split(',').chain(ALSO_RUNS_ANY_CODE.split(','))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_that_names_its_script_runs_only_that() {
        for (specifier, is_any) in [
            ("python3:*", true),
            ("/usr/bin/python3.12 -c *", true),
            ("py*", true),
            ("npm *", true),
            ("uv run:*", true),
            ("bash", true),
            ("python3 manage.py *", false),
            ("python3 -m pytest *", false),
            ("npm run *", false),
            ("node --version", false),
            ("* --help", false),
            ("./scripts/*", false),
            ("env", false),
            ("shellcheck *", false),
        ] {
            assert_eq!(runs_any_code(specifier), is_any, "{specifier}");
        }
    }
}
