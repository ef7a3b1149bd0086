//! The exit code of a whole command line, given that one command in it fails.

use std::collections::BTreeSet;

use super::syntax::{Join, SimpleCommand, Word};

/// How a command line ends when one of its commands cannot start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// With that command's own code.
    Own,
    /// With 2, which Claude Code reads as "deny".
    Denial,
    /// With some other failure.
    Failure,
    /// With success, or not always in the same way.
    Replaced,
}

/// After `||`, these only choose the exit code. Anything else there is a fallback.
const CHOOSES_EXIT_CODE: [&str; 4] = ["true", ":", "false", "exit"];
const SUCCEEDS: [&str; 4] = ["true", ":", "echo", "printf"];

/// Follows the commands after the one at `failed`. Also says whether another is tried in its place.
pub fn after_failure(commands: &[SimpleCommand], failed: usize, is_whole: bool) -> (Exit, bool) {
    /// A longer line is not followed, which keeps the work for all of its commands linear.
    const MOST_FOLLOWED: usize = 64;
    fn name(command: &SimpleCommand) -> Option<&str> {
        command.words.first().and_then(Word::bare)
    }
    let sets_errexit = |command: &SimpleCommand| {
        name(command) == Some("set")
            && command.words.get(1).is_some_and(|flags| flags.raw.starts_with("-e"))
    };
    let errexit = commands.first().is_some_and(sets_errexit);
    // `Replaced` stands for success here.
    let (mut codes, mut ended) = (BTreeSet::from([Exit::Own]), BTreeSet::new());
    let (mut has_fallback, mut in_same_list, mut ran) = (false, true, true);
    for pair in commands[failed..].windows(2).take(MOST_FOLLOWED) {
        let (join, next) = (pair[0].join, &pair[1]);
        in_same_list &= !matches!(join, Join::Sequence | Join::Background);
        if errexit && join == Join::Sequence && ran {
            ended.extend(codes.extract_if(.., |code| *code != Exit::Replaced));
        }
        let runs_after = |code: &Exit| match join {
            Join::And => *code == Exit::Replaced,
            Join::Or => *code != Exit::Replaced,
            Join::Pipe => ran,
            Join::Sequence | Join::Background => true,
        };
        let before: Vec<_> = codes.extract_if(.., runs_after).collect();
        ran = !before.is_empty();
        has_fallback |= ran
            && in_same_list
            && join == Join::Or
            && name(next).is_none_or(|name| !CHOOSES_EXIT_CODE.contains(&name));
        match (name(next), next.words.get(1).map(|code| code.raw.as_str())) {
            _ if !ran => {}
            (Some("exit"), None | Some("$?")) if join != Join::Background => ended.extend(before),
            (Some("exit"), Some("2")) => drop(ended.insert(Exit::Denial)),
            (Some("exit"), Some("1")) => drop(ended.insert(Exit::Failure)),
            (Some("exit"), _) => drop(ended.insert(Exit::Replaced)),
            (Some("false"), _) => drop(codes.insert(Exit::Failure)),
            (Some(name), _) if SUCCEEDS.contains(&name) => drop(codes.insert(Exit::Replaced)),
            _ => codes.extend([Exit::Replaced, Exit::Failure]),
        }
    }
    let is_followed = is_whole && commands.len() - failed <= MOST_FOLLOWED;
    if !codes.is_empty()
        && (!is_followed || commands.last().is_some_and(|last| last.join == Join::Background))
    {
        codes = BTreeSet::from([Exit::Replaced]);
    }
    ended.append(&mut codes);
    (ended.first().copied().filter(|_| ended.len() == 1).unwrap_or(Exit::Replaced), has_fallback)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::claude::shell::lexer::split;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        #[expect(clippy::disallowed_methods, reason = "a real shell is the judge")]
        fn it_agrees_with_a_shell(
            rest in "( (&&|\\|\\||;) (true|false|echo a|exit|exit 0|exit 1|exit 2)){0,4}| &| \\| true \\|\\| exit 2"
        ) {
            let line = format!("/absent{rest}");
            let shell = std::process::Command::new("/bin/sh").args(["-c", &line]).output()?;
            let expected = match shell.status.code() {
                Some(127) => Exit::Own,
                Some(2) => Exit::Denial,
                Some(0) => Exit::Replaced,
                _ => Exit::Failure,
            };
            prop_assert_eq!(after_failure(&split(&line).commands, 0, true).0, expected, "{}", line);
        }
    }
}
