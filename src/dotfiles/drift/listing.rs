//! Which of the source's files belong in the home, and where.

use std::path::{Path, PathBuf};

use super::Sides;
use crate::claude::facts::files::SYNCED_SKILLS;
use crate::dotfiles::chezmoi;
use crate::model::path::is_within;
use crate::system::files::FileKind;
use crate::system::files::Files;

/// What systems and interpreters leave lying about.
const LITTER: [&str; 3] = [".DS_Store", "__pycache__", ".git"];

/// A file of the source.
#[derive(Clone, Debug)]
pub struct Deployable {
    pub path: PathBuf,
    /// The permission bits that its name or git's index asks for, where the disk does not say.
    pub(super) named_mode: Option<u32>,
}

impl Deployable {
    /// The permission bits that it should have in the home.
    pub fn mode(&self, files: &Files) -> u32 {
        self.mode_given(files.metadata(&self.path).ok().flatten().map_or(0o644, |found| found.mode))
    }

    pub(super) fn mode_given(&self, own_mode: u32) -> u32 {
        self.named_mode.unwrap_or(own_mode & 0o777)
    }

    pub fn is_executable(&self, files: &Files) -> bool {
        self.mode(files) & 0o100 != 0
    }
}

#[derive(Debug, Default)]
pub struct SourceListing {
    /// The top-level entries of the home that are compared.
    pub entries: Vec<PathBuf>,
    /// Each file, after its path in the home.
    pub files: Vec<(PathBuf, Deployable)>,
    /// Paths that the source makes in a way that cannot be compared, each with its recipe.
    pub generated: Vec<(PathBuf, PathBuf)>,
    /// Paths that a sparse checkout leaves out.
    pub absent_by_design: Vec<PathBuf>,
    /// Files with an unresolved merge conflict, after their path in the home.
    pub conflicted: Vec<(PathBuf, Deployable)>,
}

impl SourceListing {
    pub fn of(sides: &Sides<'_>, mut entries: Vec<PathBuf>) -> Result<Self, String> {
        // An entry that is a link to the source's own cannot differ from it, and is not even listed.
        // A hard link is listed, since any write splits it.
        let files = &sides.context.files;
        entries.retain(|entry| {
            let (ours, theirs) = (sides.context.home.join(entry), sides.tree.folder.join(entry));
            !files.is_same_file(&ours, &theirs)
                || files.presence(&ours).is_surely_a_file()
                    && files.real_path(&ours) != files.real_path(&theirs)
        });
        let mut listing = Self { entries, ..Self::default() };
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
            let named_mode = sides.tree.chezmoi.as_ref().map(|_| target.mode());
            // To chezmoi an empty file means "no file", unless its name says otherwise.
            let means_no_file = || {
                named_mode.is_some()
                    && !target.may_be_empty
                    && is_blank(&sides.context.files, &path)
            };
            if sparse && !sides.context.files.is_present(&path) || means_no_file() {
                listing.absent_by_design.push(target.relative);
            } else if target.generated {
                listing.generated.push((target.relative, path));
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

pub(super) fn is_blank(files: &Files, path: &Path) -> bool {
    let is_blank = |bytes: Result<Option<Vec<u8>>, _>| {
        bytes.ok().flatten().is_some_and(|bytes| bytes.trim_ascii().is_empty())
    };
    is_blank(files.head(path, 64)) && is_blank(files.bytes(path))
}

impl Sides<'_> {
    /// What `inside`, a path in the tree, becomes in the home.
    pub(super) fn target_of(&self, inside: &Path) -> Option<chezmoi::Target> {
        match (&self.tree.chezmoi, &self.tree.stow) {
            (Some(_), _) => chezmoi::target_of(inside),
            (_, Some(stow)) => Some(chezmoi::Target::plain(stow.name_in(
                &self.context.files,
                &self.context.home,
                inside,
            ))),
            _ => Some(chezmoi::Target::plain(inside.to_owned())),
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
    fn source_paths(&self, entries: &[PathBuf]) -> Result<Vec<(PathBuf, bool)>, String> {
        let within = self.pathspecs(&entries.iter().map(PathBuf::as_path).collect::<Vec<_>>());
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
        let starts = within
            .iter()
            .map(|path| self.tree.folder.join(path))
            .filter(|start| self.context.files.presence(start).may_be_there());
        let mut paths = Vec::new();
        for start in starts {
            let found = self.context.files.tree(&start).map_err(|error| error.to_string())?;
            let files = found.iter().filter(|(_, kind)| *kind != FileKind::Folder);
            paths.extend(files.filter_map(|(path, _)| {
                Some((path.strip_prefix(&self.tree.folder).ok()?.to_owned(), false))
            }));
        }
        Ok(paths)
    }
}
