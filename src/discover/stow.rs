//! The files of a package that GNU stow does not link.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use regex_lite::Regex;

use crate::model::path::folder_of;
use crate::model::text::pattern;
use crate::system::read;

const IGNORE_FILE: &str = ".stow-local-ignore";

/// What stow leaves out of a package that has no list of its own.
const BY_DEFAULT: [&str; 5] = [r"\.gitignore", r"\.gitmodules", ".+~", "#.*#", r"\.#.+"];

pub struct Stow {
    /// The tree's place in the package, from a leading slash.
    prefix: PathBuf,
    /// Regular expressions for whole names in a path. Only a missing file needs them compiled.
    ignored: Vec<String>,
    compiled: OnceLock<Vec<Regex>>,
}

impl Stow {
    /// `None` where neither a list nor a link from the home shows that `tree` is stowed.
    pub fn of(tree: &Path, is_linked: bool) -> Option<Self> {
        let own_list = [folder_of(tree), tree].into_iter().find_map(|package| {
            let text = read::text(&package.join(IGNORE_FILE)).ok()??;
            let text = pattern(r"(?m)(^|\s)#.*$").replace_all(&text, "");
            let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
            Some((package, lines.map(String::from).collect()))
        });
        let default = || is_linked.then(|| (tree, BY_DEFAULT.map(String::from).to_vec()));
        let (package, ignored) = own_list.or_else(default)?;
        let prefix = Path::new("/").join(tree.strip_prefix(package).ok()?);
        Some(Self { prefix, ignored, compiled: OnceLock::new() })
    }

    pub fn ignores(&self, relative: &Path) -> bool {
        let compile = |names: &String| Regex::new(&format!("(^|/)({names})(/|$)")).ok();
        let compiled =
            self.compiled.get_or_init(|| self.ignored.iter().filter_map(compile).collect());
        let path = self.prefix.join(relative);
        compiled.iter().any(|ignored| ignored.is_match(&path.to_string_lossy()))
    }
}
