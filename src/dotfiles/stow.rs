//! The files of a package that GNU stow does not link.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use regex_lite::Regex;

use crate::model::path::folder_of;
use crate::model::text::pattern;
use crate::system::context::Context;
use crate::system::read;

const OWN_LIST: &str = ".stow-local-ignore";
const USERS_LIST: &str = ".stow-global-ignore";

/// What stow leaves out below a package's top, where no list says otherwise.
const BY_DEFAULT: &str = r"\.gitignore
    \.gitmodules
    \.cvsignore
    .+,v
    .+~
    \#.*\#
    \.\#.+";

pub struct Stow {
    /// The tree's place in the package, from a leading slash.
    prefix: PathBuf,
    /// A regular expression a line. Only a missing file needs them compiled.
    list: String,
    rules: OnceLock<Vec<Exclusion>>,
}

enum Exclusion {
    Name(Regex),
    Path(Regex),
}

impl Stow {
    /// `None` where neither a list nor a link from the home shows that `tree` is stowed.
    pub fn of(context: &Context, tree: &Path, is_linked: bool) -> Option<Self> {
        let list_at = |path: PathBuf| read::text(&path).ok().flatten();
        let own = |package| Some((package, list_at(Path::join(package, OWN_LIST))?));
        let general =
            || list_at(context.user_home.join(USERS_LIST)).unwrap_or(BY_DEFAULT.to_owned());
        let (package, list) = own(folder_of(tree))
            .or_else(|| own(tree))
            .or_else(|| is_linked.then(|| (folder_of(tree), general())))?;
        let prefix = Path::new("/").join(tree.strip_prefix(package).ok()?);
        Some(Self { prefix, list, rules: OnceLock::new() })
    }

    pub fn ignores(&self, relative: &Path) -> bool {
        let rules = self.rules.get_or_init(|| rules_in(&self.list));
        rules.iter().any(|rule| match rule {
            Exclusion::Name(name) => {
                relative.iter().any(|part| name.is_match(&part.to_string_lossy()))
            }
            Exclusion::Path(path) => path.is_match(&self.prefix.join(relative).to_string_lossy()),
        })
    }
}

fn rules_in(list: &str) -> Vec<Exclusion> {
    let rule = |line: &str| match line.contains('/') {
        true => Regex::new(&format!("(^|/)({line})(/|$)")).map(Exclusion::Path).ok(),
        false => Regex::new(&format!("^({line})$")).map(Exclusion::Name).ok(),
    };
    let list = pattern(r"(?m)(^|\s)#.*$").replace_all(list, "");
    list.lines().map(str::trim).filter(|line| !line.is_empty()).filter_map(rule).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_without_a_slash_matches_one_whole_name() {
        for (list, path, ignored) in [
            (BY_DEFAULT, "skills/pdf/#SKILL.md#", true),
            (BY_DEFAULT, "skills/pdf/SKILL.md", false),
            (r"test.*\.sh", "skills/testing/run.sh", false),
            (r"^draft\.md$ # for now", "commands/draft.md", true),
            ("^/rules", "rules/own.md", false),
            (r"^/\.claude/rules", "rules/own.md", true),
        ] {
            let stow =
                Stow { prefix: "/.claude".into(), list: list.into(), rules: OnceLock::new() };
            assert_eq!(stow.ignores(Path::new(path)), ignored, "{list} on {path}");
        }
    }
}
