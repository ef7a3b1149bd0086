//! The home against its source: what differs, which side changed it, and what may be deployed.

mod direction;
mod entries;
mod extras;
mod holds;
mod in_flight;
pub mod linked;
mod listing;
mod look;
mod orphans;
mod past;
mod renames;
mod secrets;

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use self::entries::Entries;
pub use self::entries::may_be_shared;
pub use self::holds::{Hold, has_conflict_markers};
pub use self::listing::Deployable;
use self::listing::SourceListing;
pub use self::secrets::SecretFinder;
use crate::claude::Home;
use crate::claude::facts::files::SETTINGS;
use crate::dotfiles::base::Bases;
use crate::dotfiles::merge::{ChangedIn, Delta, Merge};
use crate::dotfiles::merge::{Relation, SettingsMerge};
use crate::dotfiles::source::{Source, Tree};
use crate::model::bytes::digest;
use crate::model::change::FileState;
use crate::model::path::normalize_lexically;
use crate::syntax::source::Location;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::git::{Gap, Repo};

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
    /// It lacks changes of the source's.
    Behind,
    /// A copy, where its neighbours are links.
    Unlinked,
    /// Deleted from the source, and still in the home as it was deployed.
    Orphan,
    /// It has changes that the source lacks.
    Edited,
    /// Only in the home, and never in the source.
    Local,
}

/// A file that both sides changed has two of these.
#[derive(Clone, Debug)]
pub struct Difference {
    /// Relative to the home.
    pub relative: PathBuf,
    pub change: Change,
    /// The top-level settings keys that differ in this way; empty where the whole file does.
    pub keys: Vec<String>,
    /// The path differs between the in-flight base and the source's work tree.
    pub in_flight: bool,
    pub hold: Option<Hold>,
    /// For an orphan, what was judged to be one.
    pub seen: Option<FileState>,
    /// Both sides changed the same thing.
    pub is_conflict: bool,
    /// The user has chosen the source's version over the edit.
    pub is_overwritten: bool,
    /// The secret for which `keep` leaves it here.
    pub secret: Option<Location>,
    /// For a file that the home lacks, the name that it has there now.
    pub renamed_to: Option<PathBuf>,
}

impl Difference {
    /// Whether deploying mends it, and neither loses nor breaks anything.
    pub fn is_deployable(&self) -> bool {
        (self.is_overwritten || !matches!(self.change, Change::Edited | Change::Local))
            && self.hold.is_none()
    }

    /// Whether the two sides are meant to differ in this.
    pub fn may_last(&self) -> bool {
        self.change == Change::Local
            || self.secret.is_some()
            || matches!(self.hold, Some(Hold::Forgotten))
    }

    fn new(relative: &Path, change: Change) -> Self {
        Self {
            relative: relative.to_owned(),
            change,
            keys: Vec::new(),
            in_flight: false,
            hold: None,
            seen: None,
            is_conflict: false,
            is_overwritten: false,
            secret: None,
            renamed_to: None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Comparison {
    pub home: PathBuf,
    /// In order of path.
    pub differences: Vec<Difference>,
    /// The files whose bytes differ, by their path in the home.
    pub merges: HashMap<PathBuf, Merge>,
    /// What a killed deploy left in the home: unfinished files, and folders that it had emptied.
    pub leftovers: Vec<PathBuf>,
    pub errors: Vec<String>,
    /// By their path in the home.
    files: HashMap<OsString, Deployable>,
    /// Paths that come from a template or a script, each with that file.
    pub generated: BTreeMap<PathBuf, PathBuf>,
    /// Nested checkouts and links.
    pub uncompared: Vec<PathBuf>,
    /// The source's entries that nothing loads from the home.
    pub unused: Vec<PathBuf>,
    pub history_gap: Option<Gap>,
    /// Empty where no difference has called for them.
    bases: Bases,
    /// The home has a file just as the source has it.
    has_file_in_common: bool,
}

impl Comparison {
    pub fn source_of(&self, relative: &Path) -> Option<&Deployable> {
        self.files.get(relative.as_os_str())
    }

    pub fn files(&self) -> impl Iterator<Item = (&Path, &Deployable)> {
        self.files.iter().map(|(relative, file)| (Path::new(relative), file))
    }

    pub fn at(&self, relative: &Path) -> &[Difference] {
        let start = self.differences.partition_point(|found| found.relative.as_path() < relative);
        let rest = &self.differences[start..];
        &rest[..rest.iter().take_while(|found| found.relative == relative).count()]
    }

    /// Lets the source win at `relative`: in settings each conflict, and in any other file all of it.
    pub fn overwrite(&mut self, relative: &Path) {
        match self.merges.get_mut(relative).map(|merge| &mut merge.relation) {
            Some(Relation::Settings(_)) => {
                return self.change_settings(SettingsMerge::settle_for_source);
            }
            Some(relation) => *relation = Relation::Behind,
            None => {}
        }
        for found in self.differences.iter_mut().filter(|found| found.relative == relative) {
            found.is_overwritten = true;
            found.secret = None;
            found.hold.take_if(|hold| hold.can_be_overruled());
        }
    }

    pub fn settings(&self) -> Option<&SettingsMerge> {
        self.merges.get(Path::new(SETTINGS))?.settings()
    }

    /// So that some of the source's settings can reach a home that has none.
    pub fn take_missing_settings_apart(&mut self, files: &Files) {
        let relative = Path::new(SETTINGS);
        let is_missing = self.pending(relative, None) == Some(Change::Missing);
        let Some(file) = self.source_of(relative).filter(|_| is_missing) else { return };
        let source = files.bytes(&file.path).ok().flatten().unwrap_or_default();
        if let Ok(relation) = Relation::of_new_settings(b"{}\n", &source, &[]) {
            let merge = Merge { here: FileState::Absent, source, relation, link: None };
            self.merges.insert(relative.to_owned(), merge);
        }
    }

    /// Changes how the settings merge, and lists their differences anew.
    pub fn change_settings(&mut self, change: impl FnOnce(&mut SettingsMerge)) {
        let relative = Path::new(SETTINGS);
        let Some(merge) = self.merges.get_mut(relative) else { return };
        let Relation::Settings(settings) = &mut merge.relation else { return };
        change(settings);
        let mut new = direction::differences_of(relative, merge);
        let start = self.differences.partition_point(|found| found.relative.as_path() < relative);
        let old = self.at(relative);
        if let Some(whole) = old.iter().find(|found| found.change <= Change::Behind) {
            for found in new.iter_mut().filter(|found| found.change == Change::Behind) {
                (found.change, found.in_flight) = (whole.change, whole.in_flight);
                found.hold = found.hold.take().or(whole.hold.clone());
            }
        }
        new.extend(old.iter().filter(|found| found.change == Change::Unlinked).cloned());
        self.differences.splice(start..start + old.len(), new);
    }

    /// The path in the home that the user means by `named`: absolute, from the working directory,
    /// or from the home. It may be a folder above compared files, or a file inside a new folder.
    pub fn resolve(&self, context: &Context, named: &Path) -> Option<PathBuf> {
        let homes = [self.home.clone(), context.files.real_path(&self.home)];
        let spellings =
            [context.resolve(named), self.home.join(named)].map(|path| normalize_lexically(&path));
        let is_known = |relative: &PathBuf| {
            context.files.is_present(&self.home.join(relative))
                || self.files().any(|(file, _)| file.starts_with(relative))
        };
        let of_source = self
            .files()
            .find(|(_, file)| file.path == spellings[0])
            .map(|(relative, _)| relative.to_owned());
        let inside = |path: &PathBuf| {
            homes.iter().find_map(|home| Some(path.strip_prefix(home).ok()?.to_owned()))
        };
        of_source.or_else(|| spellings.iter().filter_map(inside).find(is_known))
    }

    /// What a deploy would do to `relative`, or to its top-level `key`.
    pub fn pending(&self, relative: &Path, key: Option<&str>) -> Option<Change> {
        let covers = |keys: &[String]| {
            keys.is_empty() || key.is_some_and(|key| keys.iter().any(|other| other == key))
        };
        let found =
            self.at(relative).iter().find(|found| found.is_deployable() && covers(&found.keys));
        found.map(|found| found.change)
    }

    /// Whether the home's settings differ from the source's in this way.
    pub fn has_setting(&self, is_wanted: impl Fn(&Delta) -> bool) -> bool {
        self.settings().is_some_and(|settings| settings.has(is_wanted))
    }

    /// Copying the source over the home would lose and break nothing that is known of.
    pub fn is_safe_to_overwrite(&self) -> bool {
        let is_risky = |found: &Difference| {
            found.change == Change::Edited || found.hold.is_some() && !found.may_last()
        };
        self.errors.is_empty()
            && !self.differences.iter().any(is_risky)
            && !self
                .has_setting(|delta| !matches!(delta.origin, ChangedIn::Source | ChangedIn::Local))
    }

    /// Equal for two comparisons in which the same files lag behind the same versions.
    pub fn lag_digest(&self, files: &Files) -> String {
        let lag = |found: &Difference| {
            let source =
                self.source_of(&found.relative).and_then(|file| files.bytes(&file.path).ok()?);
            format!(
                "{} {} {}\n",
                found.change,
                found.relative.display(),
                digest(&source.unwrap_or_default())
            )
        };
        digest(
            self.differences
                .iter()
                .filter(|found| found.is_deployable())
                .map(lag)
                .collect::<String>()
                .as_bytes(),
        )
    }

    /// Where git does not trust the disk's execute bits, its index has them.
    fn take_modes_from_git(&mut self, sides: &Sides<'_>) {
        let matters =
            sides.tree.chezmoi.is_none() && self.differences.iter().any(Difference::is_deployable);
        let Some(repo) =
            sides.repo.filter(|repo| matters && repo.is_off(sides.context, "core.fileMode"))
        else {
            return;
        };
        let executables =
            match repo.executables(sides.context, &[Path::new(".").join(sides.prefix())]) {
                Ok(executables) => executables,
                Err(error) => return self.errors.push(error.to_string()),
            };
        for file in self.files.values_mut() {
            let is_executable =
                file.path.strip_prefix(&repo.root).is_ok_and(|path| executables.contains(path));
            file.named_mode = Some(if is_executable { 0o755 } else { 0o644 });
        }
        let files = &self.files;
        let wants_the_bit = |found: &Difference| {
            files
                .get(found.relative.as_os_str())
                .is_some_and(|file| file.is_executable(&sides.context.files))
        };
        self.differences.retain(|found| found.change != Change::Mode || wants_the_bit(found));
    }
}

/// The two trees being compared.
struct Sides<'a> {
    context: &'a Context,
    tree: &'a Tree,
    repo: Option<&'a Repo>,
}

pub fn compare<'a>(
    home: &'a Home<'a>,
    source: &'a Source,
    tree: &'a Tree,

    in_flight_base: Option<&str>,
) -> Comparison {
    let context = home.context;
    let mut comparison = Comparison { home: context.home.clone(), ..Comparison::default() };
    if context.files.is_same_file(&tree.folder, &context.home) {
        return comparison;
    }
    if let Err(unreadable) = &source.repo {
        comparison.errors.push(unreadable.to_string());
        return comparison;
    }
    let sides = Sides {
        context,
        tree,
        repo: source.repo().filter(|repo| tree.folder.starts_with(&repo.root)),
    };
    let (mut entries, mut next) = Entries::new(&sides, home);
    while !next.is_empty() {
        match SourceListing::of(&sides, next) {
            Ok(listing) => {
                let unsettled = look::look(&sides, listing, &mut comparison);
                direction::decide(&sides, unsettled, &mut comparison);
            }
            Err(error) => comparison.errors.push(error),
        }
        next = entries.next_named(&context.files, &comparison);
    }
    comparison.unused = entries.unused(&context.files);
    comparison.take_modes_from_git(&sides);
    comparison.differences.sort_by(|a, b| (&a.relative, a.change).cmp(&(&b.relative, b.change)));
    renames::mark(&sides, home, &mut comparison);
    secrets::mark(home, &mut comparison);
    holds::place(&sides, &mut comparison);
    if let Some(base) = in_flight_base {
        in_flight::mark(&sides, base, &mut comparison);
    }
    comparison
}
