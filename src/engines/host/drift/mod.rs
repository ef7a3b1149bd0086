//! The home against its source. Direction comes from git, not from a state file: a home file that
//! equals some version of its source is behind, and any other difference is a live edit.

mod direction;
mod findings;
mod listing;
mod look;
mod settings;

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

pub use self::findings::findings;
use self::listing::Listing;
pub use self::listing::SourceFile;
use crate::discover::source::{Source, Tree};
use crate::system::context::Context;
use crate::system::git::Repo;
use crate::system::read;

pub const SETTINGS: &str = "settings.json";

/// How a path in the home differs from the source. In the order in which a deploy takes them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Change {
    /// Deleted from the source, and still in the home as it was committed.
    Orphan,
    Missing,
    /// Executable in the source only.
    Mode,
    /// An older version.
    Behind,
    /// Like no version that the source has had.
    Edited,
    /// Only in the home, and never in the source.
    Local,
}

impl Change {
    /// Whether deploying mends it and loses nothing.
    pub fn is_deployable(self) -> bool {
        !matches!(self, Self::Edited | Self::Local)
    }
}

#[derive(Clone, Debug)]
pub struct Difference {
    /// Relative to the home.
    pub relative: PathBuf,
    pub change: Change,
    /// The top-level settings keys that differ in this way; empty where the whole file does.
    pub keys: Vec<String>,
    /// The home's file as it was when it was judged.
    pub seen: Option<Seen>,
    /// The path differs between the in-flight base and the source's work tree.
    pub in_flight: bool,
}

impl Difference {
    fn new(relative: &Path, change: Change) -> Self {
        Self {
            relative: relative.to_owned(),
            change,
            keys: Vec::new(),
            seen: None,
            in_flight: false,
        }
    }
}

/// Enough about a file to notice that someone has written it since.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seen(u64, u64, i64, i64);

impl From<&Metadata> for Seen {
    fn from(file: &Metadata) -> Self {
        Self(file.ino(), file.len(), file.mtime(), file.mtime_nsec())
    }
}

#[derive(Debug, Default)]
pub struct Comparison {
    pub home: PathBuf,
    pub differences: Vec<Difference>,
    /// What a killed deploy left in the home: unfinished files, and folders that it had emptied.
    pub leftovers: Vec<PathBuf>,
    pub errors: Vec<String>,
    /// By their path in the home.
    files: HashMap<OsString, SourceFile>,
    /// Templates, scripts and nested checkouts.
    uncompared: Vec<PathBuf>,
    /// Why the source may have had versions that could not be found.
    history_gap: Option<String>,
}

impl Comparison {
    pub fn source_of(&self, relative: &Path) -> Option<&SourceFile> {
        self.files.get(relative.as_os_str())
    }

    /// What a deploy would do to `relative`, or to its top-level `key`.
    pub fn pending(&self, relative: &Path, key: Option<&str>) -> Option<Change> {
        let covers = |keys: &[String]| {
            keys.is_empty() || key.is_some_and(|key| keys.iter().any(|other| other == key))
        };
        let mut at_path =
            self.differences.iter().filter(|difference| difference.relative == relative);
        at_path
            .find(|difference| difference.change.is_deployable() && covers(&difference.keys))
            .map(|found| found.change)
    }

    /// Nothing is a live edit, and nothing went unread that could be one.
    pub fn is_free_of_edits(&self) -> bool {
        self.errors.is_empty()
            && self.differences.iter().all(|difference| difference.change != Change::Edited)
    }
}

/// The two trees being compared.
struct Sides<'a> {
    context: &'a Context,
    tree: &'a Tree,
    repo: Option<&'a Repo>,
}

/// `None` when the source has no deployed tree.
pub fn compare(
    context: &Context,
    source: &Source,
    in_flight_base: Option<&str>,
) -> Option<Comparison> {
    let tree = source.tree.as_ref()?;
    let mut comparison = Comparison { home: context.home.clone(), ..Comparison::default() };
    if read::lead_to_same(&tree.folder, &context.home) {
        return Some(comparison);
    }
    let sides = Sides {
        context,
        tree,
        repo: source.repo().filter(|repo| tree.folder.starts_with(&repo.root)),
    };
    let listing = match &source.repo {
        Ok(_) => Listing::of(&sides),
        Err(unreadable) => Err(unreadable.to_string()),
    };
    match listing {
        Ok(listing) => {
            let unsettled = look::look(&sides, listing, &mut comparison);
            direction::settle(&sides, unsettled, &mut comparison);
        }
        Err(error) => comparison.errors.push(error),
    }
    if let Some(base) = in_flight_base {
        direction::mark_in_flight(&sides, base, &mut comparison);
    }
    comparison.differences.sort_by(|a, b| (a.change, &a.relative).cmp(&(b.change, &b.relative)));
    Some(comparison)
}
