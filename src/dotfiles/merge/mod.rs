//! A file that differs between the home and the source: which side changed what, and how both
//! changes combine. `bob diff`, `deploy` and `keep` all work from this.

mod delta;
mod guess;
mod hooks;
pub mod leaves;
mod settings;

use std::collections::{HashMap, HashSet};

pub use self::delta::{ChangedIn, Delta, Version};
pub use self::settings::SettingsMerge;
use super::placement::Link;
use crate::claude::facts::files::SETTINGS;
use crate::model::change::FileState;
use crate::model::file_error::FileError;
use crate::syntax::json::JsonFile;
use crate::system::git::lines::{self, OnConflict};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The versions from which the home's file may descend.
#[derive(Debug)]
pub struct Ancestry<T> {
    /// What `bob` last deployed or kept.
    pub known: Option<T>,
    /// The source's versions, newest first. With `known`, only those that came after it.
    pub versions: Vec<T>,
    /// No version is missing, so the nearest is a fair guess.
    pub is_whole: bool,
    /// The home has other files of the source's, so some other tool has deployed it.
    pub is_deployed_by_other_means: bool,
}

impl<T> Ancestry<T> {
    pub fn without_history(known: Option<T>) -> Self {
        Self { known, versions: Vec::new(), is_whole: true, is_deployed_by_other_means: false }
    }

    /// Whether the home's file can come from a version of which it lacks `lacking` parts and has
    /// `shared` ones. In a home that was deployed, an edit can have replaced `rewritable` more.
    fn may_descend(&self, shared: usize, lacking: usize, rewritable: usize) -> bool {
        lacking < shared + if self.is_deployed_by_other_means { rewritable } else { 0 }
    }
}

#[derive(Debug)]
pub enum Relation {
    Settings(Box<SettingsMerge>),
    /// Only the source changed.
    Behind,
    /// Only the home changed.
    Edited,
    /// Both changed, in different lines.
    Merged {
        base: Vec<u8>,
        merged: Vec<u8>,
    },
    /// Both changed the same lines, or no common version is known.
    Conflict {
        base: Option<Vec<u8>>,
    },
}

#[derive(Debug)]
pub struct Merge {
    /// The real file in the home.
    pub here: FileState,
    pub source: Vec<u8>,
    pub relation: Relation,
    /// Its neighbours are links into the source, and this one would be too.
    pub link: Option<Link>,
}

/// What `keep` makes of one file.
pub struct Kept {
    pub source: Vec<u8>,
    /// What both sides then have in common.
    pub base: Vec<u8>,
    /// Nothing is left that only the home has.
    pub is_whole: bool,
}

impl Relation {
    /// For settings that one side has only just got.
    pub fn of_new_settings(
        here: &[u8],
        source: &[u8],
        local_keys: &[String],
    ) -> Result<Self, FileError> {
        let [here, source] =
            [here, source].map(|bytes| JsonFile::from_bytes(SETTINGS.as_ref(), bytes.into()));
        let mut settings = SettingsMerge::new(here?, source?, local_keys);
        settings.trace(&Ancestry::without_history(None));
        Ok(Self::Settings(Box::new(settings)))
    }

    pub fn of_text(here: &[u8], source: &[u8], ancestry: Ancestry<Vec<u8>>) -> Self {
        const REWRITABLE_LINES: usize = 8;
        let own_lines: HashSet<_> = filled_lines(here).collect();
        // Two files of one name that were written apart have no version in common.
        let is_ancestor = |version: &&Vec<u8>| {
            let (shared, lacking): (Vec<_>, Vec<_>) =
                filled_lines(version).partition(|line| own_lines.contains(line));
            ancestry.is_whole && ancestry.may_descend(shared.len(), lacking.len(), REWRITABLE_LINES)
        };
        // Of equals the oldest, which makes a conflict of what cannot be told apart.
        let nearest = || {
            ancestry
                .versions
                .iter()
                .rev()
                .filter(is_ancestor)
                .min_by_key(|version| distance(here, version))
        };
        let Some(base) = ancestry.known.as_ref().or_else(nearest).cloned() else {
            return Self::Conflict { base: None };
        };
        if base == source {
            return Self::Edited;
        }
        match lines::merged(&base, here, source, OnConflict::Fail) {
            _ if base == here => Self::Behind,
            Some(merged) if merged == source => Self::Behind,
            Some(merged) if merged == here => Self::Edited,
            Some(merged) => Self::Merged { base, merged },
            None => Self::Conflict { base: Some(base) },
        }
    }
}

/// `kept` without those of its changes to `earlier` that the source had `then`, and now lacks.
fn settings_still_kept(kept: &[u8], source: &[u8], earlier: &[u8], then: &[u8]) -> Option<Vec<u8>> {
    let parsed = |bytes: &[u8]| JsonFile::from_bytes("".as_ref(), bytes.into()).ok();
    // Where the home lagged behind, it made no change.
    let lagging = SettingsMerge::new(parsed(kept)?, parsed(then)?, &[]);
    let lagging: HashSet<_> = lagging.deltas.iter().map(|delta| &delta.address).collect();
    let mut merge = SettingsMerge::new(parsed(kept)?, parsed(source)?, &[]);
    merge.trace_from(parsed(earlier)?.value());
    let undone = merge.in_home(|delta| delta.is_outgoing() && !lagging.contains(&delta.address));
    undone.filter(|_| !merge.has(Delta::is_conflict)).map(String::into_bytes)
}

fn filled_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

/// How many lines only one of two texts has.
fn distance(a: &[u8], b: &[u8]) -> usize {
    let mut balance: HashMap<&[u8], isize> = HashMap::new();
    for (text, step) in [(a, 1), (b, -1)] {
        text.split(|&byte| byte == b'\n')
            .for_each(|line| *balance.entry(line).or_default() += step);
    }
    balance.values().map(|count| count.unsigned_abs()).sum()
}

impl Merge {
    pub fn settings(&self) -> Option<&SettingsMerge> {
        match &self.relation {
            Relation::Settings(settings) => Some(settings),
            _ => None,
        }
    }

    fn here_bytes(&self) -> &[u8] {
        self.here.bytes().unwrap_or_default()
    }

    pub fn is_conflict(&self) -> bool {
        match &self.relation {
            Relation::Settings(settings) => settings.has(|delta| delta.origin == ChangedIn::Both),
            other => matches!(other, Relation::Conflict { .. }),
        }
    }

    /// The source has changes that the home lacks.
    pub fn has_incoming(&self) -> bool {
        match &self.relation {
            Relation::Settings(settings) => settings.has(|delta| delta.origin == ChangedIn::Source),
            other => matches!(other, Relation::Behind | Relation::Merged { .. }),
        }
    }

    /// The home's bytes after a deploy, and whether they then mean just what the source's do. The
    /// settings that are `left` stay as they are. `None` where the bytes would not load.
    pub fn deployed(&self, left: &dyn Fn(&Delta) -> bool) -> Option<(Vec<u8>, bool)> {
        match &self.relation {
            Relation::Settings(settings) => {
                let is_taken = |delta: &Delta| delta.is_incoming() && !left(delta);
                let text = settings.in_home(is_taken)?;
                Some((
                    with_mark_of(self.here_bytes(), text),
                    !settings.has(|delta| !is_taken(delta)),
                ))
            }
            Relation::Merged { merged, .. } => Some((merged.clone(), false)),
            _ => Some((self.source.clone(), true)),
        }
    }

    /// What both sides have in common after a deploy. What conflicts or is held counts as it did.
    pub fn deployed_base(&self) -> Option<Vec<u8>> {
        let version = |delta: &Delta| match delta.origin {
            ChangedIn::Both => Version::Base,
            _ if delta.harm.is_some() => Version::Here,
            _ => Version::Source,
        };
        match self.settings() {
            Some(settings) if settings.has(|delta| version(delta) != Version::Source) => {
                settings.base(version).map(String::into_bytes)
            }
            _ => (!self.is_conflict()).then(|| self.source.clone()),
        }
    }

    /// The home's file without its edits.
    pub fn unedited(&self) -> Option<Vec<u8>> {
        match &self.relation {
            Relation::Settings(settings) => {
                Some(settings.in_home(|delta| delta.origin != ChangedIn::Source)?.into_bytes())
            }
            Relation::Merged { base, .. } | Relation::Conflict { base: Some(base) } => {
                Some(base.clone())
            }
            Relation::Edited | Relation::Conflict { base: None } => Some(self.source.clone()),
            Relation::Behind => Some(self.here_bytes().to_vec()),
        }
    }

    /// The base after it moved from `earlier` to `kept`, where no commit in HEAD's history has those
    /// very bytes. A stash or a reset may have taken the change away, or it was committed along with
    /// others. `None` where the source has changed the same thing in another way.
    pub fn surviving_base(
        &self,
        kept: &[u8],
        earlier: &[u8],
        source_then: &[u8],
    ) -> Option<Vec<u8>> {
        if self.settings().is_some() {
            return settings_still_kept(kept, &self.source, earlier, source_then);
        }
        let is_nearer = distance(&self.source, kept) < distance(&self.source, earlier);
        if is_nearer && self.here_bytes() == earlier {
            return Some(kept.to_vec());
        }
        let merged = lines::merged(earlier, kept, &self.source, OnConflict::Fail)?;
        Some(if merged == self.source { kept } else { earlier }.to_vec())
    }

    /// Of settings, only the deltas that are `taken` reach the source. In any other file the home wins
    /// a conflict. `None` where the result would not load.
    pub fn kept(&self, is_taken: &dyn Fn(&Delta) -> bool) -> Option<Kept> {
        let here = self.here_bytes().to_vec();
        let source = match &self.relation {
            Relation::Settings(settings) => {
                let agreed = |delta: &Delta| match delta.origin {
                    _ if is_taken(delta) => Version::Here,
                    ChangedIn::Source => Version::Here,
                    ChangedIn::Both => Version::Base,
                    _ => Version::Source,
                };
                let is_left = |delta: &Delta| !delta.is_incoming() && !is_taken(delta);
                return Some(Kept {
                    source: with_mark_of(&self.source, settings.in_source(is_taken)?),
                    base: settings.base(agreed)?.into_bytes(),
                    is_whole: !settings.has(|delta| {
                        is_left(delta) && (delta.here.is_some() || delta.is_conflict())
                    }),
                });
            }
            Relation::Behind => self.source.clone(),
            Relation::Merged { merged, .. } => merged.clone(),
            Relation::Conflict { base: Some(base) } => {
                lines::merged(base, &here, &self.source, OnConflict::TakeOurs)
                    .unwrap_or_else(|| here.clone())
            }
            Relation::Edited | Relation::Conflict { base: None } => here.clone(),
        };
        Some(Kept { source, base: here, is_whole: true })
    }
}

pub fn with_mark_of(original: &[u8], text: String) -> Vec<u8> {
    let mark = if original.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK } else { "" };
    (mark.to_owned() + &text).into_bytes()
}

#[cfg(test)]
mod tests;

/// The settings `now`, without the changes that made `after` of `before`, and whether all of those
/// could be taken back. `None` where a side does not parse, or the result would not load.
pub fn reverted(now: &[u8], after: &[u8], before: &[u8]) -> Option<(Vec<u8>, bool)> {
    let merge = SettingsMerge::of_three(after, now, before, &[])?;
    let text = merge.in_home(Delta::is_incoming)?;
    Some((with_mark_of(now, text), !merge.has(Delta::is_conflict)))
}
