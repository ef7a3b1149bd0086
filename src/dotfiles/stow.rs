//! The files of a package that GNU stow does not link, or links under another name.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use regress::Regex;

use crate::model::path::folder_of;
use crate::model::text::pattern;
use crate::system::context::Context;
use crate::system::files::Files;

const OWN_LIST: &str = ".stow-local-ignore";
const USERS_LIST: &str = ".stow-global-ignore";
const OPTIONS: &str = ".stowrc";

/// What stow leaves out below a package's top, where no list says otherwise.
const BY_DEFAULT: &str = r"\.gitignore
    \.gitmodules
    \.cvsignore
    RCS|CVS|\.svn|_darcs|\.hg
    .+,v
    .+~
    \#.*\#
    \.\#.+";

#[derive(Default)]
pub struct Stow {
    /// The tree's place in the package, from a leading slash.
    prefix: PathBuf,
    /// A regular expression a line. Only a missing file needs them compiled.
    list: String,
    /// The words of its `.stowrc` files.
    options: Vec<String>,
    rules: OnceLock<Vec<Exclusion>>,
}

enum Exclusion {
    Name(Regex),
    Path(Regex),
}

impl Stow {
    /// `None` where neither a list nor a link from the home shows that `tree` is stowed.
    pub fn of(context: &Context, tree: &Path, is_linked: bool) -> Option<Self> {
        let text_at = |path: PathBuf| context.files.text(&path).ok().flatten();
        let own = |package| Some((package, text_at(Path::join(package, OWN_LIST))?));
        let general =
            || text_at(context.user_home.join(USERS_LIST)).unwrap_or(BY_DEFAULT.to_owned());
        let (package, list) = own(folder_of(tree)).or_else(|| own(tree)).or_else(|| {
            (is_linked || tree.ends_with("dot-claude")).then(|| (folder_of(tree), general()))
        })?;
        let prefix = Path::new("/").join(tree.strip_prefix(package).ok()?);
        let files = [&context.user_home, folder_of(package), package]
            .map(|folder| text_at(folder.join(OPTIONS)));
        let words = files.iter().flatten().flat_map(|text| text.split_whitespace());
        let options = words.map(|word| word.replace(['"', '\''], "")).collect();
        Some(Self { prefix, list, options, rules: OnceLock::new() })
    }

    pub fn ignores(&self, relative: &Path) -> bool {
        let rules = self.rules.get_or_init(|| self.compiled());
        let path = self.prefix.join(relative);
        rules.iter().any(|rule| match rule {
            Exclusion::Name(name) => {
                relative.iter().any(|part| name.find(&part.to_string_lossy()).is_some())
            }
            Exclusion::Path(pattern) => pattern.find(&path.to_string_lossy()).is_some(),
        })
    }

    /// The path in the `home` of the tree's `inside`. With `--dotfiles`, stow writes `.` for `dot-`,
    /// except inside a folder that it links whole.
    pub fn name_in(&self, files: &Files, home: &Path, inside: &Path) -> PathBuf {
        let renames = self.renames_dots();
        let mut relative = PathBuf::new();
        for name in inside {
            let is_here = |name: &Path| files.is_present(&home.join(&relative).join(name));
            let dotted = name
                .to_str()
                .and_then(|name| Some(PathBuf::from(format!(".{}", name.strip_prefix("dot-")?))));
            let dotted =
                dotted.filter(|dotted| !is_here(name.as_ref()) && (renames || is_here(dotted)));
            relative.push(dotted.unwrap_or_else(|| name.into()));
        }
        relative
    }

    fn renames_dots(&self) -> bool {
        self.prefix.ends_with("dot-claude")
            || self.options.iter().any(|option| option == "--dotfiles")
    }

    /// Whether a new file at `relative` would arrive in another home under another name.
    pub fn would_rename(&self, relative: &Path) -> bool {
        self.renames_dots()
            && relative.iter().any(|name| name.as_encoded_bytes().starts_with(b"dot-"))
    }

    fn compiled(&self) -> Vec<Exclusion> {
        // Perl's patterns are JavaScript's, but for the anchors.
        let compile = |text: String| {
            Regex::new(&text.replace(r"\A", "^").replace(r"\z", "$").replace(r"\Z", "$")).ok()
        };
        let listed = |line: &str| match line.contains('/') {
            true => compile(format!("(^|/)({line})(/|$)")).map(Exclusion::Path),
            false => compile(format!("^({line})$")).map(Exclusion::Name),
        };
        let list = pattern(r"(?m)(^|\s)#.*$").replace_all(&self.list, "");
        let listed = list.lines().map(str::trim).filter(|line| !line.is_empty()).filter_map(listed);
        let options = self.options.join(" ").replace("--ignore ", "--ignore=");
        let endings = options.split(' ').filter_map(|option| option.strip_prefix("--ignore="));
        listed
            .chain(
                endings
                    .filter_map(|ending| compile(format!("({ending})(/|$)")).map(Exclusion::Path)),
            )
            .collect()
    }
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
            (BY_DEFAULT, "skills/CVS/Root", true),
            (r"(?!keep).*\.txt\z", "skills/a.txt", true),
            ("^/rules", "rules/own.md", false),
            (r"^/\.claude/rules", "rules/own.md", true),
        ] {
            let stow = Stow { prefix: "/.claude".into(), list: list.into(), ..Stow::default() };
            assert_eq!(stow.ignores(Path::new(path)), ignored, "{list} on {path}");
        }
    }
}
