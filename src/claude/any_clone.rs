//! A machine of which nothing is known but that it has a clone of one repository.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::claude::facts::files::RUNTIME;
use crate::model::path::normalize_lexically;
use crate::model::text::pattern;
use crate::system::context::NO_HOME;
use crate::system::files::Files;
use crate::system::files::GitTree;
use crate::system::git::Repo;

/// Folders beside people's homes that are the same for everyone who has them.
const COMMON_HOMES: [&str; 4] = ["/home/linuxbrew", "/home/node", "/home/vscode", "/Users/Shared"];

pub struct AnyClone<'a> {
    pub(super) repo: &'a Repo,
    pub(super) git: &'a GitTree,
    /// The folder that is deployed as `~/.claude`, in a dotfiles repository.
    pub tree: Option<&'a Path>,
    /// Files of that folder that chezmoi deploys under another name, by their path in the home.
    pub renamed: HashMap<PathBuf, Renamed>,
    pub homes: &'a PersonalHomes,
}

pub enum Renamed {
    Stored {
        file: PathBuf,
        is_executable: bool,
    },
    /// A template or the like, which only chezmoi can turn into the file.
    Generated,
}

impl<'a> AnyClone<'a> {
    pub fn new(
        repo: &'a Repo,
        git: &'a GitTree,
        tree: Option<&'a Path>,
        renamed: HashMap<PathBuf, Renamed>,
        homes: &'a PersonalHomes,
    ) -> Self {
        Self { repo, git, tree, renamed, homes }
    }

    pub fn root(&self) -> &Path {
        &self.git.root
    }

    pub fn files(&self) -> &Files {
        &self.git.files
    }

    /// Whether `file` is one of the repository's own.
    pub fn declares(&self, file: &Path) -> bool {
        file.starts_with(self.root()) && self.git.has_name(file)
    }

    /// Whether every clone has what `path` stands for. `None` where the repository has no say in that.
    pub fn has(&self, path: &Path) -> Option<bool> {
        Some(self.git.has(&self.locate(path)?))
    }

    /// Whether no clone has `folder`, not even in a submodule.
    pub fn lacks(&self, folder: &Path) -> bool {
        !self.git.has(folder) && !self.git.is_optional(&self.git.disk.real_path(folder))
    }

    /// The repository's own path for `path`. `None` where the repository has no say in what is there.
    pub(super) fn locate(&self, path: &Path) -> Option<PathBuf> {
        let home = Path::new(NO_HOME).join(CLAUDE_FOLDER);
        let own = match (self.tree, normalize_lexically(path).strip_prefix(home)) {
            (_, Ok(inside)) if RUNTIME.iter().any(|entry| inside.starts_with(entry)) => {
                return None;
            }
            (Some(tree), Ok(inside)) => match self.renamed.get(inside) {
                Some(Renamed::Stored { file, .. }) => file.clone(),
                Some(Renamed::Generated) => return None,
                None => tree.join(inside),
            },
            _ => path.to_owned(),
        };
        let is_inside =
            |real: PathBuf| real.starts_with(&self.git.root) && !self.git.is_optional(&real);
        (own.starts_with(&self.git.root) && is_inside(self.git.disk.real_path(&own))).then_some(own)
    }

    /// Whether chezmoi makes `file` executable, if it decides that by the file's name.
    pub fn is_executable_by_name(&self, file: &Path) -> Option<bool> {
        self.renamed.values().find_map(|renamed| match renamed {
            Renamed::Stored { file: stored, is_executable } if stored == file => {
                Some(*is_executable)
            }
            _ => None,
        })
    }
}

/// Finds one person's home folder in a text.
pub struct PersonalHomes(Regex);

impl PersonalHomes {
    /// `own` is the home of whoever runs the check, which can be anywhere.
    pub fn new(own: &Path) -> Self {
        const USUAL: &str =
            r#"(?:^|[\s=<>(;&|])["']*(/(?:home|Users)/\w[\w.@-]*|/root)(?:$|[/\s"';)])"#;
        let own = own.to_str().filter(|_| own.iter().count() > 2).map(regex_lite::escape);
        let with_own =
            own.and_then(|own| Regex::new(&USUAL.replace("|/root", &format!("|/root|{own}"))).ok());
        Self(with_own.unwrap_or_else(|| pattern(USUAL)))
    }

    pub fn named_in<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.find_in(text).map(|home| &text[home])
    }

    pub fn find_in(&self, text: &str) -> Option<Range<usize>> {
        let mut homes = self.0.captures_iter(text).filter_map(|found| found.get(1));
        homes.find(|home| !COMMON_HOMES.contains(&home.as_str())).map(|home| home.range())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_persons_folder_is_a_personal_home() {
        let homes = PersonalHomes::new(Path::new("/srv/people/me"));
        for (text, home) in [
            ("python3 '/Users/ana/x.py'", Some("/Users/ana")),
            ("fmt --config=/home/ana/.fmt", Some("/home/ana")),
            ("cd /root && x", Some("/root")),
            ("/srv/people/me/x", Some("/srv/people/me")),
            ("/srv/people/mel/x /rootfs/x", None),
            ("/home/linuxbrew/.linuxbrew/bin/jq", None),
            ("/home/$USER/x \"$CLAUDE_PROJECT_DIR\"/home/ana/x", None),
            ("\"$CLAUDE_PROJECT_DIR\"/root/x.sh", None),
            ("curl https://example.com/home/ana", None),
        ] {
            assert_eq!(homes.named_in(text), home, "{text}");
        }
    }
}
