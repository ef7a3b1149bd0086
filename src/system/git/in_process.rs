//! Questions that git2 answers alone, for callers that may start no program. Whatever it cannot
//! read is an error, never a guess.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use git2::{AttrCheckFlags, ErrorCode, FileMode, ObjectType, Oid, Repository};

use super::folder_history::{FolderHistory, identity};
use super::root_above;
use crate::model::path::{folder_of, normalize_lexically};
use crate::system::files::Files;

#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot read the repository at {} without the git program: {cause}", root.display())]
pub struct BeyondLibrary {
    root: PathBuf,
    cause: String,
}

/// How the last change to some files stands to the last change to their sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// A tracked source has changes that are not committed.
    Uncommitted,
    /// There is no repository, or no commit for one of the two.
    NoHistory,
    /// They changed in the same commit as the sources, or in one that descends from it.
    Followed,
    NotFollowed,
}

/// The repositories that a run has asked about, each opened once, by the top of its work tree.
#[derive(Default)]
pub struct Checkouts(Mutex<HashMap<PathBuf, Result<Checkout, git2::Error>>>);

impl Checkouts {
    /// The URL of `origin` in the checkout around the real `folder`. It can hold a password.
    pub fn origin_url(&self, folder: &Path) -> Result<Option<String>, BeyondLibrary> {
        let Some(root) = root_above(&Files::live(), folder) else { return Ok(None) };
        self.ask(root, |checkout| {
            if_found(checkout.repository.config()?.get_string("remote.origin.url"))
        })
    }

    /// Whether the files `derived` were committed after their `sources`. Both start at `folder`.
    pub fn order(
        &self,
        folder: &Path,
        sources: &[&str],
        derived: &[&str],
    ) -> Result<Order, BeyondLibrary> {
        let folder = Files::live().real_path(folder);
        let Some(root) = root_above(&Files::live(), &folder) else { return Ok(Order::NoHistory) };
        let inside =
            |path: &Path| Some(normalize_lexically(path).strip_prefix(root).ok()?.to_owned());
        let paths = |names: &[&str]| -> Vec<_> {
            names.iter().filter_map(|name| inside(&folder.join(name))).collect()
        };
        let (sources, derived) = (paths(sources), paths(derived));
        // Folders that stand side by side share one reading of history.
        let scope = inside(folder_of(&folder))
            .filter(|scope| sources.iter().chain(&derived).all(|path| path.starts_with(scope)))
            .unwrap_or_default();
        self.ask(root, |checkout| checkout.order(root, scope, &sources, &derived))
    }

    fn ask<T>(
        &self,
        root: &Path,
        question: impl FnOnce(&mut Checkout) -> Result<T, git2::Error>,
    ) -> Result<T, BeyondLibrary> {
        let beyond = |error: &git2::Error| BeyondLibrary {
            root: root.to_owned(),
            cause: error.message().to_owned(),
        };
        let mut opened = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match opened.entry(root.to_owned()).or_insert_with(|| Checkout::open(root)) {
            Ok(checkout) => question(checkout).map_err(|error| beyond(&error)),
            Err(error) => Err(beyond(error)),
        }
    }
}

struct Checkout {
    repository: Repository,
    /// `None` before the first commit.
    head: Option<Oid>,
    timelines: HashMap<PathBuf, FolderHistory>,
}

impl Checkout {
    fn open(root: &Path) -> Result<Self, git2::Error> {
        let repository = super::open_in_process(&Files::live(), root)?;
        let head = if_found(repository.refname_to_id("HEAD"))?;
        Ok(Self { repository, head, timelines: HashMap::new() })
    }

    fn order(
        &mut self,
        root: &Path,
        scope: PathBuf,
        sources: &[PathBuf],
        derived: &[PathBuf],
    ) -> Result<Order, git2::Error> {
        for path in sources {
            if self.has_changes(root, path)? {
                return Ok(Order::Uncommitted);
            }
        }
        let Some(head) = self.head else { return Ok(Order::NoHistory) };
        let repository = &self.repository;
        let timeline =
            self.timelines.entry(scope.clone()).or_insert_with(|| FolderHistory::new(scope));
        let Some(source) = timeline.last_change(repository, head, sources)? else {
            return Ok(Order::NoHistory);
        };
        Ok(match timeline.last_change(repository, head, derived)? {
            None => Order::NoHistory,
            Some(last) if last == source || repository.graph_descendant_of(last, source)? => {
                Order::Followed
            }
            Some(_) => Order::NotFollowed,
        })
    }

    /// Whether `git status` would list `path`, untracked files aside.
    fn has_changes(&self, root: &Path, path: &Path) -> Result<bool, git2::Error> {
        let committed = match self.head {
            Some(head) => if_found(self.repository.find_commit(head)?.tree()?.get_path(path))?,
            None => None,
        };
        let staged = self.repository.index()?.get_path(path, 0);
        let staged = staged.map(|entry| (entry.id, entry.mode.cast_signed()));
        if staged != committed.as_ref().map(identity) {
            return Ok(true);
        }
        // Hashing one file is far quicker than a status, which only has to explain a mismatch.
        if staged.is_none() || staged == identity_on_disk(&root.join(path)) {
            return Ok(false);
        }
        let differs = !self.repository.status_file(path)?.is_empty();
        if differs && self.repository.get_attr(path, "filter", AttrCheckFlags::default())?.is_some()
        {
            return Err(git2::Error::from_str("a file passes through a filter program"));
        }
        Ok(differs)
    }
}

fn identity_on_disk(path: &Path) -> Option<(Oid, i32)> {
    let is_executable = Files::live().metadata(path).ok()??.has_execute_bit();
    let mode = if is_executable { FileMode::BlobExecutable } else { FileMode::Blob };
    Some((Oid::hash_object(ObjectType::Blob, &Files::live().bytes(path).ok()??).ok()?, mode.into()))
}

fn if_found<T>(result: Result<T, git2::Error>) -> Result<Option<T>, git2::Error> {
    match result {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        other => other.map(Some),
    }
}
