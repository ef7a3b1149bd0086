//! The commits that changed each file of one folder, found without starting git.

use super::simplify::{Comparison, Simplified, simplify};
use git2::{ObjectType, Oid, Repository, Tree, TreeEntry};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// What each commit changed inside one folder, read only as far back as it is asked for.
pub(super) struct FolderHistory {
    scope: PathBuf,
    commits: Vec<Commit>,
    index: HashMap<Oid, usize>,
}

struct Commit {
    id: Oid,
    parents: Vec<Oid>,
    /// The folder's tree, if it has one.
    tree: Option<Oid>,
    /// One for each parent that has been compared so far.
    steps: Vec<ParentChanges>,
}

struct ParentChanges {
    /// `None` for the empty tree before a first commit.
    parent: Option<usize>,
    /// The files that differ, sorted.
    changed: Vec<Vec<u8>>,
}

impl FolderHistory {
    pub(super) fn new(scope: PathBuf) -> Self {
        Self { scope, commits: Vec::new(), index: HashMap::new() }
    }

    /// The commit that `git log -1 -- paths` names.
    pub(super) fn last_change(
        &mut self,
        repository: &Repository,
        head: Oid,
        paths: &[PathBuf],
    ) -> Result<Option<Oid>, git2::Error> {
        let touches = |step: &ParentChanges| {
            let has =
                |path: &[u8]| step.changed.binary_search_by(|file| (**file).cmp(path)).is_ok();
            paths.iter().any(|path| has(path.as_os_str().as_bytes()))
        };
        let mut at = self.commit(repository, head)?;
        loop {
            let parents = self.commits[at].parents.len().max(1);
            let compare = |number: usize| {
                if number == self.commits[at].steps.len() {
                    self.compare_next_parent(repository, at)?;
                }
                let step = &self.commits[at].steps[number];
                Ok::<_, git2::Error>(Comparison { parent: step.parent, is_same: !touches(step) })
            };
            match simplify((0..parents).map(compare))? {
                Simplified::Skipped(Some(parent)) => at = parent,
                Simplified::Skipped(None) => return Ok(None),
                Simplified::Listed(_) => return Ok(Some(self.commits[at].id)),
            }
        }
    }

    pub(super) fn compare_next_parent(
        &mut self,
        repository: &Repository,
        at: usize,
    ) -> Result<(), git2::Error> {
        let commit = &self.commits[at];
        let (tree, parent) = (commit.tree, commit.parents.get(commit.steps.len()).copied());
        let parent = parent.map(|id| self.commit(repository, id)).transpose()?;
        let before = parent.and_then(|parent| self.commits[parent].tree);
        let mut changed = changed_files(repository, &self.scope, [before, tree])?;
        changed.sort_unstable();
        self.commits[at].steps.push(ParentChanges { parent, changed });
        Ok(())
    }

    /// The place of the commit `id` in `commits`.
    pub(super) fn commit(
        &mut self,
        repository: &Repository,
        id: Oid,
    ) -> Result<usize, git2::Error> {
        if let Some(&known) = self.index.get(&id) {
            return Ok(known);
        }
        let commit = repository.find_commit(id)?;
        let mut tree = Some(commit.tree_id());
        for name in &self.scope {
            let Some(folder) = tree else { break };
            tree = repository
                .find_tree(folder)?
                .get_name_bytes(name.as_bytes())
                .as_ref()
                .and_then(subtree);
        }
        self.index.insert(id, self.commits.len());
        self.commits.push(Commit {
            id,
            parents: commit.parent_ids().collect(),
            tree,
            steps: Vec::new(),
        });
        Ok(self.commits.len() - 1)
    }
}

/// The files that differ between two versions of `folder`. git2's own diff would open every
/// subfolder, changed or not.
fn changed_files(
    repository: &Repository,
    folder: &Path,
    versions: [Option<Oid>; 2],
) -> Result<Vec<Vec<u8>>, git2::Error> {
    let mut changed = Vec::new();
    let mut pending = vec![(folder.to_owned(), versions)];
    while let Some((folder, [old, new])) = pending.pop() {
        if old == new {
            continue;
        }
        let open = |id: Option<Oid>| id.map(|id| repository.find_tree(id)).transpose();
        let trees = [open(old)?, open(new)?];
        for name in differing_names(&trees) {
            let path = folder.join(OsStr::from_bytes(&name));
            let entries = trees.each_ref().map(|tree| tree.as_ref()?.get_name_bytes(&name));
            pending.push((path.clone(), entries.map(|entry| subtree(&entry?))));
            changed.push(path.into_os_string().into_vec());
        }
    }
    Ok(changed)
}

/// The names whose entries are not the same in both trees, which git keeps in one order.
fn differing_names(trees: &[Option<Tree<'_>>; 2]) -> Vec<Vec<u8>> {
    let [mut old, mut new] = trees.each_ref().map(|tree| tree.iter().flatten().peekable());
    let mut names = Vec::new();
    loop {
        let entry = match (old.peek(), new.peek()) {
            (Some(a), Some(b)) if a == b => {
                let differs = identity(a) != identity(b);
                old.next().and(new.next()).filter(|_| differs)
            }
            (Some(a), Some(b)) if a > b => new.next(),
            (Some(_), _) => old.next(),
            (None, Some(_)) => new.next(),
            (None, None) => return names,
        };
        names.extend(entry.map(|entry| entry.name_bytes().to_owned()));
    }
}

fn subtree(entry: &TreeEntry<'_>) -> Option<Oid> {
    (entry.kind() == Some(ObjectType::Tree)).then(|| entry.id())
}

/// Contents and mode.
pub(super) fn identity(entry: &TreeEntry<'_>) -> (Oid, i32) {
    (entry.id(), entry.filemode())
}
