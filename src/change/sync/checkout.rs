//! The source's checkout as `bob sync` sees it: which of its files are the home's, and which hold other work.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};

use crate::change::journal::Descent;
use crate::change::keep::uncommitted::Uncommitted;
use crate::change::keep::{NEW_TREE, is_never_kept, scripts_of_settings};
use crate::claude::facts::files::{AUTHORED, RUNTIME, SETTINGS};
use crate::claude::inventory::FRAMEWORK;
use crate::claude::{Setup, mentions};
use crate::dotfiles::base::{Bases, journal_folder};
use crate::dotfiles::chezmoi;
use crate::dotfiles::drift::may_be_shared;
use crate::dotfiles::source::{Source, Tree};
use crate::model::bytes::decode;
use crate::model::change::FileState;
use crate::model::shell::ShellLine;
use crate::project::Machine;
use crate::syntax::json::JsonFile;
use crate::system::context::Context;
use crate::system::git::Repo;
use crate::system::git::exchange::{TreeEntry, Upstream};

pub struct Checkout<'a> {
    pub machine: &'a Machine<'a>,
    pub context: &'a Context,
    pub source: &'a Source,
    pub repo: &'a Repo,
    pub upstream: Upstream,
    /// The folder that stands for the home, also where the source has none yet.
    pub folder: PathBuf,
}

/// It lists the paths that a run is about to keep, until that run has committed them.
pub fn intent_file(context: &Context) -> PathBuf {
    journal_folder(context).join("syncing.json")
}

impl<'a> Checkout<'a> {
    pub fn of(machine: &'a Machine<'a>) -> Result<Self> {
        let (context, source) = (machine.context, machine.required_source()?);
        let root = source.root.display();
        let repo = source.repo.as_ref().map_err(Clone::clone)?.as_ref();
        let repo = repo.with_context(|| format!("{root} is not a git repository"))?;
        if let Some(operation) = repo.unfinished() {
            bail!("{root} is in the middle of a {operation}\nFinish or abort that first.");
        }
        let git = ShellLine::new("git -C").path(&repo.root);
        let upstream = repo.upstream(context).with_context(|| match repo.head(context).branch {
            None => format!("{root} is on no branch\nSwitch to the one that your machines share."),
            Some(_) if !repo.has_remote(context) => format!("{root} has no remote\nAdd one: {git} remote add origin REPOSITORY"),
            Some(branch) => format!("the branch {branch} of {root} has no upstream\nGive it one: {git} push -u origin HEAD"),
        })?;
        let folder = source
            .tree
            .as_ref()
            .map_or_else(|| source.root.join(NEW_TREE), |tree| tree.folder.clone());
        Ok(Self { machine, context, source, repo, upstream, folder })
    }

    pub fn tree(&self) -> Option<&Tree> {
        self.source.tree.as_ref()
    }

    /// From the top of the repository.
    pub fn prefix(&self) -> PathBuf {
        Path::new(".").join(self.folder.strip_prefix(&self.repo.root).unwrap_or(Path::new("")))
    }

    /// Where the repository's `path` belongs in the home.
    pub fn in_home(&self, path: &Path) -> Option<PathBuf> {
        let inside = self.repo.root.join(path).strip_prefix(&self.folder).ok()?.to_owned();
        match self.tree().and_then(|tree| tree.chezmoi.as_ref()) {
            Some(_) => chezmoi::target_of(&inside).filter(|it| !it.generated).map(|it| it.relative),
            None => Some(inside),
        }
    }

    /// As people know it.
    pub fn name_of(&self, path: &Path) -> PathBuf {
        self.in_home(path).unwrap_or_else(|| path.to_owned())
    }

    pub fn is_settings(&self, path: &Path) -> bool {
        self.in_home(path).is_some_and(|relative| relative == Path::new(SETTINGS))
    }

    /// They cannot be merged, and replacing them would lose what only this machine has.
    pub fn has_unreadable_settings(&self) -> bool {
        let path = self.context.home.join(SETTINGS);
        let bytes = self.context.files.bytes(&path).ok().flatten().unwrap_or_default();
        !bytes.trim_ascii().is_empty() && JsonFile::from_bytes(&path, bytes).is_err()
    }

    /// Whether the home has the repository's `path` through a link, so that a change to it is live at once.
    pub fn is_linked(&self, path: &Path) -> bool {
        let (files, own) = (&self.context.files, self.repo.root.join(path));
        self.in_home(path).map(|relative| self.context.home.join(relative)).is_some_and(
            |deployed| {
                let dead_link = files
                    .link_target(&deployed)
                    .map(|target| files.real_name(&deployed).with_file_name(target));
                files.real_path(&dead_link.unwrap_or(deployed)) == own
            },
        )
    }

    /// The changed files that are the home's: it has them through a link, or `keep` wrote them. Any
    /// other is somebody's work on the repository. `written` are those that `keep` is about to write.
    pub fn own_changes(&self, written: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
        let dirty = self.repo.dirty_files(self.context, &[self.prefix()])?;
        let is_tracked = |path: &Path| self.repo.tracks(self.context, path).unwrap_or(false);
        Ok(self.own_among(dirty, is_tracked)?.into_iter().chain(written.iter().cloned()).collect())
    }

    /// Those of the changed `paths` that are the home's.
    pub fn own_among(
        &self,
        mut paths: Vec<PathBuf>,
        is_tracked: impl Fn(&Path) -> bool,
    ) -> Result<Vec<PathBuf>> {
        if paths.is_empty() {
            return Ok(paths);
        }
        let intended = self.intended()?;
        let (bases, mut used) =
            (Bases::of(self.context, &self.folder)?, scripts_of_settings(self.machine));
        let everywhere = Setup::new(&self.machine.home, None);
        used.extend(
            everywhere
                .memory()
                .files
                .iter()
                .filter_map(|it| Some(it.path.strip_prefix(&self.context.home).ok()?.into())),
        );
        let named = self.named_by(&used);
        paths.retain(|path| {
            let Some(relative) = self.in_home(path) else { return false };
            let is_gone = || {
                [self.repo.root.join(path), self.context.home.join(&relative)]
                    .iter()
                    .all(|it| self.context.files.presence(it).is_surely_absent())
            };
            let is_added =
                || named.iter().any(|entry| relative.starts_with(entry)) && is_tracked(path);
            match self.is_linked(path) {
                true => {
                    !is_never_kept(self.context, &relative)
                        && (self.is_of_the_setup(&relative, &used) || is_added())
                }
                false => {
                    intended.contains(path)
                        || bases
                            .get(&relative)
                            .is_some_and(|base| base.uncommitted.is_some() || is_gone())
                }
            }
        });
        Ok(paths)
    }

    /// The entries of the home that these files of it name, and that may be shared.
    fn named_by(&self, files: &BTreeSet<PathBuf>) -> Vec<String> {
        let read = |file: &PathBuf| self.context.files.bytes(&self.context.home.join(file)).ok()?;
        let texts = files.iter().filter_map(read).map(|bytes| decode(&bytes));
        texts
            .flat_map(|text| mentions::entries_in(&text))
            .filter(|it| may_be_shared(it.as_ref()))
            .collect()
    }

    /// The paths that a run which did not finish was about to commit.
    fn intended(&self) -> Result<BTreeSet<PathBuf>> {
        let stored = self.context.files.bytes(&intent_file(self.context))?;
        Ok(stored.and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default())
    }

    /// By their path in the home, the new files that a failed run did not commit, and the user has deleted since.
    pub fn withdrawn(&self) -> Result<Vec<PathBuf>> {
        let bases = Bases::of(self.context, &self.folder)?;
        let uncommitted = bases.files.iter().filter(|(_, base)| base.uncommitted.is_some());
        let mut gone: Vec<_> = uncommitted.map(|(relative, _)| PathBuf::from(relative)).collect();
        let is_absent =
            |it: &Path| self.context.files.presence(self.context.home.join(it)).is_surely_absent();
        // Where nothing else is left either, the home was wiped, and the source has the only copy.
        gone.retain(|it| {
            is_absent(it) && bases.files.keys().any(|other| !is_absent(other.as_ref()))
        });
        if gone.is_empty() {
            return Ok(gone);
        }
        let changed = self.uncommitted(self.intended()?, &HashMap::new())?.into_iter();
        let new = changed
            .filter(|it| it.committed == FileState::Absent && it.wanted != FileState::Absent);
        Ok(new.map(|it| it.relative).filter(|it| gone.contains(it)).collect())
    }

    /// A home that is a checkout also holds conversations and a login.
    fn is_of_the_setup(&self, relative: &Path, used: &BTreeSet<PathBuf>) -> bool {
        let is_in = |entries: &[&str]| entries.iter().any(|entry| relative.starts_with(entry));
        let has_own_link = || {
            let mut entries = relative.ancestors().filter(|it| !it.as_os_str().is_empty());
            entries.any(|entry| self.context.files.is_link(&self.context.home.join(entry)))
        };

        !is_in(&RUNTIME)
            && !relative.as_os_str().as_encoded_bytes().starts_with(b".")
            && (is_in(&AUTHORED) || is_in(&FRAMEWORK) || used.contains(relative) || has_own_link())
    }

    pub fn checked_out(&self, path: &Path, entry: Option<&TreeEntry>) -> Result<FileState> {
        let Some(entry) = entry else { return Ok(FileState::Absent) };
        Ok(state_of(entry, self.repo.checked_out(self.context, path, entry)?))
    }

    /// The content of `path` that `descent` stands for. `listed` spares a second listing of a commit.
    pub fn version(
        &self,
        path: &Path,
        descent: &Descent,
        listed: &mut HashMap<String, HashMap<PathBuf, TreeEntry>>,
    ) -> Result<FileState> {
        match descent {
            Descent::Settings { text } => Ok(FileState::text(text.clone())),
            Descent::Commit(commit) => {
                if !listed.contains_key(commit) {
                    listed.insert(commit.clone(), self.entries(commit)?);
                }
                self.checked_out(path, listed[commit].get(path))
            }
        }
    }

    /// The set-up's files in `commit`.
    pub fn entries(&self, commit: &str) -> Result<HashMap<PathBuf, TreeEntry>> {
        let entries = self.repo.entries(self.context, commit, &self.prefix())?.into_iter();
        Ok(entries.filter_map(|(path, entry)| Some((path, entry?))).collect())
    }

    /// Each of `paths`, as it is committed and as the work tree has it. `merged` has what is
    /// committed once the upstream is merged.
    pub fn uncommitted(
        &self,
        paths: BTreeSet<PathBuf>,
        merged: &HashMap<PathBuf, FileState>,
    ) -> Result<Vec<Uncommitted>> {
        let head = self.repo.head(self.context).commit.filter(|_| !paths.is_empty());
        let entries = head.map(|head| self.entries(&head)).transpose()?.unwrap_or_default();
        let mut files = Vec::new();
        for path in paths {
            let (Some(relative), Ok(wanted @ (FileState::File { .. } | FileState::Absent))) =
                (self.in_home(&path), self.context.files.state(&self.repo.root.join(&path)))
            else {
                continue;
            };
            let committed = match merged.get(&path) {
                Some(state) => state.clone(),
                None => self.checked_out(&path, entries.get(&path))?,
            };
            files.push(Uncommitted {
                is_linked: self.is_linked(&path),
                path,
                relative,
                committed,
                wanted,
            });
        }
        Ok(files)
    }
}

pub const EXECUTABLE: &str = "100755";
pub const ORDINARY: &str = "100644";
const LINK: &str = "120000";

pub fn state_of(entry: &TreeEntry, bytes: Vec<u8>) -> FileState {
    match &*entry.mode {
        LINK => FileState::Link(decode(&bytes).into()),
        EXECUTABLE => FileState::Absent.with_bytes(bytes).made_executable(),
        _ => FileState::Absent.with_bytes(bytes),
    }
}

pub fn mode_of(file: &FileState) -> &'static str {
    if file.is_executable() { EXECUTABLE } else { ORDINARY }
}
