//! Which of the source's files belong in the home, and where.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Sides;
use crate::claude::{AUTHORED, FRAMEWORK, SYNCED_SKILLS};
use crate::dotfiles::chezmoi;
use crate::model::path::is_within;
use crate::system::read;

/// What systems and interpreters leave lying about.
const LITTER: [&str; 3] = [".DS_Store", "__pycache__", ".git"];

/// A file of the source.
#[derive(Clone, Debug)]
pub struct Deployable {
    pub path: PathBuf,
    /// The permission bits that its name asks for, where names carry them.
    named_mode: Option<u32>,
}

impl Deployable {
    /// The permission bits that it should have in the home.
    pub fn mode(&self) -> u32 {
        self.mode_given(self.path.metadata().map_or(0o644, |found| found.permissions().mode()))
    }

    pub(super) fn mode_given(&self, own_mode: u32) -> u32 {
        self.named_mode.unwrap_or(own_mode & 0o777)
    }

    pub fn is_executable(&self) -> bool {
        self.mode() & 0o100 != 0
    }
}

#[derive(Debug, Default)]
pub struct Listing {
    /// The top-level entries of the home that are compared.
    pub entries: Vec<&'static str>,
    /// Each file, after its path in the home.
    pub files: Vec<(PathBuf, Deployable)>,
    /// Paths that the source makes in a way that cannot be compared.
    pub generated: Vec<PathBuf>,
    /// Paths that a sparse checkout leaves out.
    pub absent_by_design: Vec<PathBuf>,
    /// Files with an unresolved merge conflict, after their path in the home.
    pub conflicted: Vec<(PathBuf, Deployable)>,
}

impl Listing {
    pub fn of(sides: &Sides<'_>) -> Result<Self, String> {
        let mut listing = Self { entries: sides.entries(), ..Self::default() };
        if listing.entries.is_empty() {
            return Ok(listing);
        }
        for (inside, sparse) in sides.source_paths(&listing.entries)? {
            let path = sides.tree.folder.join(&inside);
            let Some(target) = sides.target_of(&inside) else { continue };
            let is_entry = listing.entries.iter().any(|entry| is_within(&target.relative, entry));
            if !is_entry || sides.is_excluded(&target.relative) {
                continue;
            }
            let named_mode = sides.tree.chezmoi.as_ref().map(|_| {
                let bits = if target.executable { 0o755 } else { 0o644 };
                if target.private { bits & 0o700 } else { bits }
            });
            // To chezmoi an empty file means "no file", unless its name says otherwise.
            let means_no_file = || named_mode.is_some() && !target.may_be_empty && is_blank(&path);
            if sparse && !read::is_present(&path) || means_no_file() {
                listing.absent_by_design.push(target.relative);
            } else if target.generated {
                listing.generated.push(target.relative);
            } else {
                listing.files.push((target.relative, Deployable { path, named_mode }));
            }
        }
        // A file in conflict is listed once for each side.
        let again = |[a, b]: &[(PathBuf, Deployable); 2]| {
            (a.1.path.as_os_str() == b.1.path.as_os_str()).then(|| a.clone())
        };
        listing.conflicted =
            listing.files.windows(2).filter_map(|pair| again(pair.try_into().ok()?)).collect();
        listing.conflicted.dedup_by(|a, b| a.0 == b.0);
        listing
            .files
            .retain(|(relative, _)| listing.conflicted.iter().all(|(other, _)| other != relative));
        Ok(listing)
    }
}

fn is_blank(path: &Path) -> bool {
    const LONGEST_BLANK: usize = 64;
    let start = read::head(path, LONGEST_BLANK).ok().flatten();
    start.is_some_and(|start| start.len() < LONGEST_BLANK && start.trim_ascii().is_empty())
}

impl Sides<'_> {
    /// An entry that is a link to the source's own cannot differ from it, and is not even listed.
    fn entries(&self) -> Vec<&'static str> {
        let home = &self.context.home;
        let deployed_framework =
            FRAMEWORK.into_iter().filter(|entry| read::is_present(&home.join(entry)));
        let is_linked =
            |entry: &&str| read::lead_to_same(&home.join(entry), &self.tree.folder.join(entry));
        AUTHORED.into_iter().chain(deployed_framework).filter(|entry| !is_linked(entry)).collect()
    }

    /// What `inside`, a path in the tree, becomes in the home.
    pub(super) fn target_of(&self, inside: &Path) -> Option<chezmoi::Target> {
        match self.tree.chezmoi {
            Some(_) => chezmoi::target_of(inside),
            None => {
                Some(chezmoi::Target { relative: inside.to_owned(), ..chezmoi::Target::default() })
            }
        }
    }

    pub(super) fn is_excluded(&self, relative: &Path) -> bool {
        let mut names = relative.as_os_str().as_encoded_bytes().split(|&byte| byte == b'/');
        is_within(relative, SYNCED_SKILLS)
            || names.any(|name| LITTER.iter().any(|litter| name == litter.as_bytes()))
            || self.context.config.host.exclude.cover(relative)
            || self.tree.chezmoi.as_ref().is_some_and(|chezmoi| chezmoi.ignores(relative))
    }

    /// The tree's place in the checkout.
    pub(super) fn prefix(&self) -> &Path {
        self.repo
            .and_then(|repo| self.tree.folder.strip_prefix(&repo.root).ok())
            .unwrap_or(Path::new(""))
    }

    /// The paths in the checkout that hold the sources of `relatives`. chezmoi's names cannot be
    /// guessed, and a long list is slower than the few entries that cover it.
    pub(super) fn pathspecs(&self, relatives: &[&Path]) -> Vec<PathBuf> {
        const MOST_PATHS: usize = 32;
        if self.tree.chezmoi.is_some() {
            return vec![Path::new(".").join(self.prefix())];
        }
        let kept = if relatives.len() > MOST_PATHS { 1 } else { usize::MAX };
        let shortened = relatives
            .iter()
            .map(|relative| self.prefix().join(relative.iter().take(kept).collect::<PathBuf>()));
        shortened.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// Each path in the tree that git does not ignore, and whether a sparse checkout may omit it.
    fn source_paths(&self, entries: &[&str]) -> Result<Vec<(PathBuf, bool)>, String> {
        let within = self.pathspecs(&entries.iter().map(Path::new).collect::<Vec<_>>());
        let Some(repo) = self.repo else { return self.walk(&within) };
        let listed = repo.unignored(self.context, &within).map_err(|error| error.to_string())?;
        let prefix = self.prefix();
        Ok(listed
            .iter()
            .filter_map(|file| Some((file.path.strip_prefix(prefix).ok()?.to_owned(), file.sparse)))
            .collect())
    }

    /// The same, for a source that is not under git.
    fn walk(&self, within: &[PathBuf]) -> Result<Vec<(PathBuf, bool)>, String> {
        let starts =
            within.iter().map(|path| self.tree.folder.join(path)).filter(|start| start.exists());
        let mut paths = Vec::new();
        for entry in starts.flat_map(WalkDir::new) {
            let entry = entry.map_err(|error| error.to_string())?;
            if let Ok(inside) = entry.path().strip_prefix(&self.tree.folder)
                && !entry.file_type().is_dir()
            {
                paths.push((inside.to_owned(), false));
            }
        }
        Ok(paths)
    }
}
