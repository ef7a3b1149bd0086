//! A hook's matcher, which sees only a name: a tool's, an agent's, or a word such as `startup`.

use regress::Regex;

use crate::claude::facts::tools;

pub enum Matcher<'a> {
    All,
    /// Compared exactly.
    Words(Vec<&'a str>),
    /// JavaScript's, unanchored.
    Regex(Regex),
    /// Never fires.
    Invalid,
    /// It could backtrack without end, so it is never run.
    TooCostly,
}

impl<'a> Matcher<'a> {
    pub fn parse(text: &'a str) -> Self {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-|, ".contains(c);
        match text {
            "" | "*" | ".*" => Self::All,
            _ if text.chars().all(is_plain) => Self::Words(
                text.split(['|', ',']).map(str::trim).filter(|word| !word.is_empty()).collect(),
            ),
            _ if may_backtrack(text) => Self::TooCostly,
            // Inline flags are newer than the regular expressions of Claude Code's runtime.
            _ if text.contains("(?i)") => Self::Invalid,
            _ => Regex::new(text).map_or(Self::Invalid, Self::Regex),
        }
    }

    /// `None` where it is too costly to tell.
    pub fn selects(&self, name: &str) -> Option<bool> {
        let aliases =
            tools::ALIASES.iter().filter(|(_, tool)| *tool == name).map(|(alias, _)| *alias);
        let mut names = aliases.chain([name]);
        match self {
            Self::All => Some(true),
            Self::Words(words) => Some(names.any(|name| words.contains(&name))),
            Self::Regex(regex) => Some(names.any(|name| regex.find(name).is_some())),
            Self::Invalid => Some(false),
            Self::TooCostly => None,
        }
    }
}

/// The engine has no step limit, so the cost is bounded beforehand: by the number of ways in which
/// the pattern could divide a name of ordinary length.
fn may_backtrack(pattern: &str) -> bool {
    const LONGEST: usize = 4096;
    const DEEPEST: usize = 32;
    const NAME_LENGTH: u64 = 32;
    const MOST_WAYS: u64 = 1 << 21;
    /// For an open group: the ways of its finished alternatives, and of the present one.
    type Ways = (u64, u64);
    let total = |(finished, present): Ways| finished.saturating_add(present);
    let (mut outer, mut ways): (Vec<Ways>, Ways) = (Vec::new(), (0, 1));
    // The ways of the item that a quantifier would repeat.
    let mut last = 1;
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        let (factor, item) = match c {
            '\\' => {
                chars.next();
                (1, 1)
            }
            '[' => {
                chars.find(|&c| c == ']');
                (1, 1)
            }
            '(' => {
                chars.next_if_eq(&'?');
                outer.push(std::mem::replace(&mut ways, (0, 1)));
                (1, 1)
            }
            ')' => {
                let group = total(ways);
                ways = outer.pop().unwrap_or((0, 1));
                (group, group)
            }
            '|' => {
                ways = (total(ways), 1);
                (1, 1)
            }
            '*' | '+' | '{' if last > 1 => return true,
            '*' | '+' | '{' => (NAME_LENGTH, 1),
            '?' => (2, 1),
            _ => (1, 1),
        };
        (ways.1, last) = (ways.1.saturating_mul(factor), item);
        if outer.len() > DEEPEST {
            return true;
        }
    }
    pattern.len() > LONGEST || total(ways) > MOST_WAYS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_exact_and_anything_else_is_a_regex() {
        for (matcher, name, selects) in [
            ("Edit, Write", "Write", true),
            ("Edit Write", "Write", false),
            ("Bas", "Bash", false),
            ("as.", "Bash", true),
            ("Task", "Agent", true),
            ("Bash(git *)", "Bash", false),
            ("*.ts", "Write", false),
            ("mcp__.*__(write|edit).*|^(Edit|Write)$", "mcp__a__edit_file", true),
        ] {
            assert_eq!(Matcher::parse(matcher).selects(name), Some(selects), "{matcher}");
        }
    }

    #[test]
    fn what_could_backtrack_without_end_is_not_run() {
        for matcher in ["(.*)*x", "(a|a)+$", "(.?){40}x", &".*".repeat(12), &"(.|.)".repeat(40)] {
            assert_eq!(Matcher::parse(matcher).selects("Bash"), None, "{matcher}");
        }
    }
}
