//! The home against its source. Direction comes from git, not from a state file: a home file that
//! equals some version of its source is behind, and any other difference is a live edit.

mod direction;
mod extras;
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

pub use self::listing::Deployable;
use self::listing::Listing;
use crate::claude::Home;
use crate::claude::scripts::{self, ScriptUse};
use crate::dotfiles::source::{Source, Tree};
use crate::system::context::Context;
use crate::system::git::Repo;
use crate::system::read;

pub const SETTINGS: &str = "settings.json";

/// How a path in the home differs from the source.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Change {
    Missing,
    /// Executable in the source only.
    Mode,
    /// An older version.
    Behind,
    /// Deleted from the source, and still in the home as it was committed.
    Orphan,
    /// Like no version that the source has had.
    Edited,
    /// Only in the home, and never in the source.
    Local,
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
    /// A hook that would still run this orphan after a deploy.
    pub needed_by: Option<ScriptUse>,
}

impl Difference {
    /// Whether deploying mends it, and neither loses nor breaks anything.
    pub fn is_deployable(&self) -> bool {
        !matches!(self.change, Change::Edited | Change::Local) && self.needed_by.is_none()
    }

    fn new(relative: &Path, change: Change) -> Self {
        Self {
            relative: relative.to_owned(),
            change,
            keys: Vec::new(),
            seen: None,
            in_flight: false,
            needed_by: None,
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
    files: HashMap<OsString, Deployable>,
    /// Templates, scripts and nested checkouts.
    pub uncompared: Vec<PathBuf>,
    /// Why the source may have had versions that could not be found.
    pub history_gap: Option<String>,
    /// The home's settings have keys that the source never had, beyond the `local_keys`.
    has_own_settings: bool,
    /// They set some of the `local_keys` otherwise than the source does.
    pub has_local_keys: bool,
}

impl Comparison {
    pub fn source_of(&self, relative: &Path) -> Option<&Deployable> {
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
            .find(|difference| difference.is_deployable() && covers(&difference.keys))
            .map(|found| found.change)
    }

    /// Copying the source over the home would lose nothing that is known of.
    pub fn is_safe_to_overwrite(&self) -> bool {
        let has_edits =
            self.differences.iter().any(|difference| difference.change == Change::Edited);
        self.errors.is_empty() && !has_edits && !self.has_own_settings
    }

    /// Removing a script that a hook still runs would switch off a guard, or lock the user out.
    fn hold_needed_orphans(&mut self, home: &Home<'_>) {
        if self.differences.iter().all(|difference| difference.change != Change::Orphan) {
            return;
        }
        let stays = |hook: &ScriptUse| {
            let declared_in = hook.span.path().strip_prefix(&self.home).unwrap_or(hook.span.path());
            matches!(self.pending(declared_in, hook.settings_key), None | Some(Change::Mode))
        };
        let needs: Vec<_> = scripts::in_home(home).into_iter().filter(stays).collect();
        for orphan in
            self.differences.iter_mut().filter(|difference| difference.change == Change::Orphan)
        {
            let path = self.home.join(&orphan.relative);
            orphan.needed_by =
                needs.iter().find(|need| read::lead_to_same(&need.script, &path)).cloned();
        }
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
    home: &Home<'_>,
    source: &Source,
    in_flight_base: Option<&str>,
) -> Option<Comparison> {
    let context = home.context;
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
    comparison.hold_needed_orphans(home);
    if let Some(base) = in_flight_base {
        direction::mark_in_flight(&sides, base, &mut comparison);
    }
    comparison.differences.sort_by(|a, b| (a.change, &a.relative).cmp(&(b.change, &b.relative)));
    Some(comparison)
}
