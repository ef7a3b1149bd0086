//! The entries of the home that a text names by path, as `~/.claude/scripts/x.sh` names `scripts`.

use crate::claude::facts::CONFIG_VARIABLE;
use memchr::memmem;

/// What may stand before `/.claude`, apart from a spelt-out home folder.
const HOME_SPELLINGS: [&str; 2] = ["~", "HOME"];

pub fn entries_in(text: &str) -> Vec<String> {
    let is_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let is_quote = |c: char| "}\"\\".contains(c);
    let entry_after = |rest: &str| {
        let rest = rest.split_once('/').filter(|(gap, _)| !gap.contains(char::is_whitespace))?.1;
        let name = rest.split(|c| !is_name(c)).next()?.trim_end_matches('.');
        (!name.is_empty()).then(|| name.to_owned())
    };
    let is_the_homes = |at: &usize| {
        let before = text[..*at].trim_end_matches(is_quote);
        let above = before.trim_end_matches(is_name);
        HOME_SPELLINGS.iter().any(|home| before.ends_with(home))
            || above.ends_with("/home/")
            || above.ends_with("/Users/")
            || before.ends_with("/root")
    };
    let by_path =
        memmem::find_iter(text.as_bytes(), "/.claude").filter(is_the_homes).map(|at| at + 1);
    let by_variable = memmem::find_iter(text.as_bytes(), CONFIG_VARIABLE);
    let mut names: Vec<_> =
        by_path.chain(by_variable).filter_map(|at| entry_after(&text[at..])).collect();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_homes_own_folder_counts() {
        let text = r#"~/.claude/a.sh, "\"$HOME\"/.claude/b/x" ${HOME}/.claude/c. /Users/me/.claude/d
            $CLAUDE_CONFIG_DIR/e $CLAUDE_PROJECT_DIR/.claude/no ./.claude/no ~/.claude is/no"#;
        assert_eq!(super::entries_in(text), ["a.sh", "b", "c", "d", "e"]);
    }
}
