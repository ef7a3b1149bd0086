//! The versions that files have had: in the journal, and in the source's history.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Sides;
use crate::dotfiles::base::Bases;
use crate::syntax::json::{JsonFile, same_value};
use crate::system::git::Lineage;
use crate::system::git::{BlobId, Gap, Hashed, History, Version};

/// An edit is taken to descend from one of this many newest versions of a text.
const MOST_TEXTS: usize = 8;
/// And of a JSON file. An older one still counts where it has the very bytes of the home's.
const MOST_VALUES: usize = 64;

#[derive(Default)]
pub struct Past {
    pub bases: Bases,
    /// Newest first, by their path in the home.
    versions: BTreeMap<PathBuf, Vec<BlobId>>,
    contents: HashMap<BlobId, Vec<u8>>,
    pub gap: Option<Gap>,
    lineages: RefCell<HashMap<String, Lineage>>,
}

pub fn is_json(relative: &Path) -> bool {
    relative.extension().is_some_and(|extension| extension == "json")
}

pub fn value_of(bytes: &[u8]) -> Option<Value> {
    Some(JsonFile::from_bytes(Path::new(""), bytes.to_vec()).ok()?.root().to_value())
}

impl Sides<'_> {
    pub(super) fn in_home(&self, version: Version) -> Option<(PathBuf, Version)> {
        let target = self.target_of(version.path.strip_prefix(self.prefix()).ok()?)?;
        (!target.generated).then_some((target.relative, version))
    }
}

impl Past {
    /// Adds the versions of all `paths` with one walk of the log, back to the commit `since`.
    pub fn list(&mut self, sides: &Sides<'_>, paths: &[&Path], since: Option<&str>) {
        let Some(repo) = sides.repo else { return self.gap = Some(Gap::NoRepository) };
        let History { versions, gap } = repo.history(sides.context, &sides.pathspecs(paths), since);
        self.gap = gap.or(self.gap.take());
        let (asked, mut seen): (BTreeSet<_>, _) =
            (paths.iter().copied().collect(), BTreeSet::new());
        for (relative, Version { blob, .. }) in
            versions.into_iter().filter_map(|version| sides.in_home(version))
        {
            if relative.ancestors().any(|part| asked.contains(part))
                && seen.insert((relative.clone(), blob.clone()))
            {
                self.versions.entry(relative).or_default().push(blob);
            }
        }
    }

    /// Whether `commit`, at which a base was recorded, is still in the source's history.
    pub fn lineage(&self, sides: &Sides<'_>, commit: Option<&String>) -> Lineage {
        // In the middle of a rebase, HEAD says nothing yet.
        let repo = sides.repo.filter(|repo| repo.unfinished().is_none());
        let Some((repo, commit)) = repo.zip(commit) else {
            return Lineage::InHistory;
        };
        let mut known = self.lineages.borrow_mut();
        known.entry(commit.clone()).or_insert_with(|| repo.lineage(sides.context, commit)).clone()
    }

    /// What the `paths` held at `commit`.
    pub fn at(
        &mut self,
        sides: &Sides<'_>,
        commit: &str,
        paths: &[&Path],
    ) -> HashMap<PathBuf, Vec<u8>> {
        let Some(repo) = sides.repo else { return HashMap::new() };
        let versions =
            repo.files_at(sides.context, commit, &sides.pathspecs(paths)).unwrap_or_else(|error| {
                self.gap = Some(Gap::Unreadable(error));
                Vec::new()
            });
        let asked: BTreeSet<_> = paths.iter().copied().collect();
        let versions = versions.into_iter().filter_map(|version| sides.in_home(version));
        let versions: Vec<_> =
            versions.filter(|(relative, _)| asked.contains(&**relative)).collect();
        let (contents, _) =
            repo.contents(sides.context, &Vec::from_iter(versions.iter().map(|(_, it)| &it.blob)));
        versions
            .into_iter()
            .filter_map(|(relative, it)| Some((relative, contents.get(&it.blob)?.clone())))
            .collect()
    }

    pub fn forget(&mut self, relative: &Path) {
        self.versions.remove(relative);
    }

    /// Git need not be asked for a version of `relative` that has these `bytes`.
    pub fn learn(&mut self, relative: &Path, bytes: &[u8]) {
        let (hashed, mut blobs) =
            (Hashed::new(bytes), self.versions.get(relative).into_iter().flatten());
        self.contents.extend(
            blobs.find(|blob| blob.names(&hashed)).map(|blob| (blob.clone(), bytes.into())),
        );
    }

    /// Reads the newest versions of JSON files and of the `texts`, with one run of git.
    pub fn load(&mut self, sides: &Sides<'_>, texts: &BTreeSet<&Path>) {
        let wanted = self.versions.iter().flat_map(|(relative, blobs)| {
            let most = if texts.contains(relative.as_path()) { MOST_TEXTS } else { 0 };
            blobs.iter().take(if is_json(relative) { MOST_VALUES } else { most })
        });
        let Some(repo) = sides.repo else { return };
        let unread: Vec<_> = wanted.filter(|blob| !self.contents.contains_key(blob)).collect();
        let (contents, gap) = repo.contents(sides.context, &unread);
        self.contents.extend(contents);
        self.gap = gap.or(self.gap.take());
    }

    /// Those that were loaded, newest first.
    pub fn contents_of(&self, relative: &Path) -> impl Iterator<Item = &[u8]> {
        let blobs = self.versions.get(relative).into_iter().flatten();
        blobs.filter_map(|blob| Some(self.contents.get(blob)?.as_slice()))
    }

    pub fn had(&self, relative: &Path) -> bool {
        self.versions.contains_key(relative)
    }

    pub fn has_bytes(&self, relative: &Path, bytes: &[u8]) -> bool {
        let hashed = Hashed::new(bytes);
        self.versions
            .get(relative)
            .is_some_and(|blobs| blobs.iter().any(|blob| blob.names(&hashed)))
    }

    /// Whether the source's `relative` ever held `bytes`, or JSON that means the same.
    pub fn has(&self, relative: &Path, bytes: &[u8]) -> bool {
        let is_old = |ours: Value| {
            self.contents_of(relative).filter_map(value_of).any(|old| same_value(&ours, &old))
        };
        self.has_bytes(relative, bytes) || is_json(relative) && value_of(bytes).is_some_and(is_old)
    }

    pub fn had_anything_under(&self, folder: &Path) -> bool {
        let next = self.versions.range(folder.to_owned()..).next();
        next.is_some_and(|(path, _)| path.starts_with(folder)) || self.bases.has_any_under(folder)
    }
}
