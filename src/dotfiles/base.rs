//! What `bob` last deployed or kept of each file: the base from which both sides' changes count.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::bytes::digest;
use crate::model::file_error::FileError;
use crate::syntax::json;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::git::Repo;

const SCHEMA: &str = "bob-base/1";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Base {
    /// Of its content, which is stored under this name.
    pub digest: String,
    /// The source's commit at the time.
    pub commit: Option<String>,
    /// The digest of the source's file, where that was not committed yet. It is stored too. Until
    /// history has it, `git stash` or the like can take it away, and the base with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uncommitted: Option<String>,
    /// The digest of what is the base again if that happens.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier: Option<String>,
    /// A commit that has all that was ever kept of the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept_in: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bases {
    pub schema: String,
    /// The source's folder that they are of.
    pub tree: String,
    /// By their path in the home.
    pub files: BTreeMap<String, Base>,
    /// The digest of what lagged when `bob deploy --save-only` last ran.
    pub saved_for: Option<String>,
    /// The files that `bob keep` left in the home because of a secret.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub withheld: BTreeSet<String>,
    /// The files whose first `bob keep` was undone. They are this machine's, whatever history has.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub taken_back: BTreeSet<String>,
}

pub fn journal_folder(context: &Context) -> PathBuf {
    context.state_dir.join("journal")
}

/// It is there while `bob keep` turns files into symlinks, and after a kill in the middle of that.
pub fn linking_marker(context: &Context) -> PathBuf {
    journal_folder(context).join("linking")
}

pub fn contents_folder(context: &Context) -> PathBuf {
    journal_folder(context).join("contents")
}

impl Bases {
    /// Each home has its own.
    pub fn path(context: &Context) -> PathBuf {
        let home = digest(context.home.as_os_str().as_encoded_bytes());
        journal_folder(context).join(format!("base-{}.json", &home[..12]))
    }

    pub fn read(files: &Files, path: &Path) -> Result<Self, FileError> {
        // A crash of the system can leave a new file empty. Changes then count from the source's history.
        let text = files.text(path)?.filter(|text| !text.trim_matches(['\0', '\n']).is_empty());
        let Some(text) = text else { return Ok(Self::default()) };
        let bases: Self = json::parse(path, &text)?;
        match bases.schema == SCHEMA {
            true => Ok(bases),
            false => Err(FileError::malformed(path, None, format!("not a {SCHEMA} record"))),
        }
    }

    /// Those of another source say nothing about this `tree`.
    pub fn of(context: &Context, tree: &Path) -> Result<Self, FileError> {
        let stored = Self::read(&context.files, &Self::path(context))?;
        let is_ours = Path::new(&stored.tree) == tree || stored.has_moved_to(context, tree);
        let bases =
            if is_ours { stored } else { Self { schema: SCHEMA.to_owned(), ..Self::default() } };
        Ok(Self { tree: tree.to_string_lossy().into_owned(), ..bases })
    }

    /// Whether `tree` is the same folder of the same repository, which now lies elsewhere.
    fn has_moved_to(&self, context: &Context, tree: &Path) -> bool {
        let Some(commit) = self.files.values().find_map(|base| base.commit.as_ref()) else {
            return false;
        };
        let Ok(Some(repo)) = Repo::around(context, tree) else { return false };
        let old = Path::new(&self.tree);
        context.files.presence(old).is_surely_absent()
            && tree.strip_prefix(&repo.root).is_ok_and(|inside| old.ends_with(inside))
            && repo.commit_of(context, commit).is_some()
    }

    pub fn get(&self, relative: &Path) -> Option<&Base> {
        self.files.get(relative.to_str()?)
    }

    pub fn has_any_under(&self, folder: &Path) -> bool {
        let start = format!("{}/", folder.display());
        self.files.range(start.clone()..).next().is_some_and(|(path, _)| path.starts_with(&start))
    }
}

impl Base {
    /// The names of the stored contents that it needs.
    pub fn into_digests(self) -> impl Iterator<Item = String> {
        [self.digest].into_iter().chain(self.uncommitted).chain(self.earlier)
    }

    pub fn earlier_content(&self, context: &Context) -> Option<Vec<u8>> {
        stored_content(context, self.earlier.as_ref()?)
    }
}

/// The content that is stored under `name`. `None` where it has gone or is damaged.
pub fn stored_content(context: &Context, name: &str) -> Option<Vec<u8>> {
    let bytes = context.files.bytes(&contents_folder(context).join(name)).ok()??;
    (digest(&bytes) == name).then_some(bytes)
}
