//! Merges the upstream into the source. All is worked out before anything is written, so git never
//! stops in the middle.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::checkout::{Checkout, mode_of, state_of};
use super::report::{Conflict, Prefer, Transfer};
use crate::change::apply::Transaction;
use crate::diagnose::proof::Proof;
use crate::dotfiles::merge::{Delta, SettingsMerge, with_mark_of};
use crate::engines::diff::described;
use crate::model::change::{FileChange, FileState};
use crate::model::path::PathSet;
use crate::model::redacted::redacted;
use crate::system::git::exchange::{Commit, TreeChange, TreeEntry};
use crate::system::git::lines::{self, OnConflict};

#[derive(Default)]
pub struct UpstreamMerge {
    /// The upstream's commit, if HEAD lacks it.
    pub theirs: Option<String>,
    /// HEAD, if the upstream lacks it.
    pub ours: Option<String>,
    /// Newest first.
    pub their_commits: Vec<Commit>,
    pub our_commits: Vec<Commit>,
    pub files: Vec<Arrival>,
    /// With any of these, nothing is merged.
    pub conflicts: Vec<Conflict>,
    pub held: Vec<Transfer>,
}

/// A file that the merge changes.
pub struct Arrival {
    /// From the top of the repository.
    pub path: PathBuf,
    content: Content,
    /// What the merge commits. Only the home's files are read.
    pub committed: FileState,
    /// What happens in the work tree, to one of the home's files.
    pub change: Option<FileChange>,
    /// It has uncommitted edits of the home's, which `change` carries over.
    is_carried: bool,
}

enum Content {
    Theirs(Option<TreeEntry>),
    Merged(FileState),
}

impl UpstreamMerge {
    /// `own` are the files whose uncommitted changes are the home's.
    pub fn plan(
        checkout: &Checkout<'_>,
        own: &BTreeSet<PathBuf>,
        prefer: Option<Prefer>,
    ) -> Result<Self> {
        let Checkout { context, repo, upstream, .. } = checkout;
        let (head, tip) = (repo.head(context).commit, repo.tip(context, &upstream.tracking_ref()));
        if head == tip {
            return Ok(Self::default());
        }
        let base = head
            .as_ref()
            .zip(tip.as_ref())
            .and_then(|(head, tip)| repo.merge_base(context, head, tip));
        let [ours, theirs] =
            [head, tip].map(|commit| commit.filter(|it| Some(it) != base.as_ref()));
        let since_base = |tip: &Option<String>| {
            tip.as_ref().map_or(Ok(Vec::new()), |tip| repo.commits(context, tip, base.as_deref()))
        };
        let mut merge = Self {
            our_commits: since_base(&ours)?,
            their_commits: since_base(&theirs)?,
            ours,
            theirs,
            ..Self::default()
        };
        let former = repo.former_tips(&upstream.tracking_ref());
        if merge.our_commits.iter().any(|commit| former.contains(&commit.id)) {
            // They may have been taken out because of a secret.
            bail!(
                "commits have been removed from {}, and a merge would bring them back\nBring {} in line with it first.",
                upstream.name(),
                repo.root.display()
            );
        }

        let changes = |tip: &Option<String>| {
            tip.as_ref().map_or(Ok(Vec::new()), |tip| repo.changes(context, base.as_deref(), tip))
        };
        let (theirs, ours) = (changes(&merge.theirs)?, changes(&merge.ours)?);
        if !theirs.is_empty() {
            merge.combine(checkout, theirs, ours, prefer)?;
            merge.plan_work_tree(checkout, own, prefer)?;
        }
        Ok(merge)
    }

    pub fn is_stopped(&self) -> bool {
        !self.conflicts.is_empty() || !self.held.is_empty()
    }

    fn combine(
        &mut self,
        checkout: &Checkout<'_>,
        theirs: Vec<TreeChange>,
        ours: Vec<TreeChange>,
        prefer: Option<Prefer>,
    ) -> Result<()> {
        let added =
            PathSet::of(ours.iter().filter(|it| it.after.is_some()).map(|it| it.path.as_path()));
        let by_path: HashMap<_, _> =
            ours.iter().map(|change| (&change.path, &change.after)).collect();
        for TreeChange { path, before, after } in theirs {
            let content = match by_path.get(&path) {
                Some(&own) if *own == after => continue,
                Some(&own) => {
                    let [base, own, their] = [&before, own, &after]
                        .map(|entry| checkout.checked_out(&path, entry.as_ref()));
                    let Some(merged) =
                        self.three_way(checkout, &path, [&base?, &own?, &their?], prefer)
                    else {
                        continue;
                    };
                    Content::Merged(merged)
                }
                None if after.is_some()
                    && (added.has_folder(&path)
                        || path.ancestors().any(|it| added.has_file(it))) =>
                {
                    self.held.push(Transfer::new(
                        &checkout.name_of(&path),
                        "one side has a file where the other has a folder; rename one of them",
                    ));
                    continue;
                }
                None => Content::Theirs(after),
            };
            self.files.push(Arrival {
                path,
                content,
                committed: FileState::Absent,
                change: None,
                is_carried: false,
            });
        }
        Ok(())
    }

    /// Settings merge by meaning, and other files by line. `None` for a conflict, which is noted.
    fn three_way(
        &mut self,
        checkout: &Checkout<'_>,
        path: &Path,
        states: [&FileState; 3],
        prefer: Option<Prefer>,
    ) -> Option<FileState> {
        let ([base, ours, theirs], name) = (states, checkout.name_of(path));
        let [old, own, their] = states.map(|state| state.bytes().unwrap_or_default());
        let are_files = ours.bytes().and(theirs.bytes()).is_some();
        let settings = (are_files && checkout.is_settings(path))
            .then(|| SettingsMerge::of_three(old, own, their, &[]))
            .flatten();
        let merged = match (&settings, prefer) {
            _ if ours == theirs => return Some(ours.clone()),
            _ if !are_files => None,
            (Some(settings), None) if settings.has(Delta::is_conflict) => None,
            (Some(settings), _) => {
                let is_taken = |delta: &Delta| {
                    delta.is_incoming() || delta.is_conflict() && prefer == Some(Prefer::There)
                };
                settings.in_home(is_taken).map(|text| with_mark_of(own, text))
            }
            (None, None) => lines::merged(old, own, their, OnConflict::Fail),
            (None, Some(Prefer::Here)) => lines::merged(old, own, their, OnConflict::TakeOurs),
            (None, Some(Prefer::There)) => lines::merged(old, their, own, OnConflict::TakeOurs),
        };
        let with_mode = if ours.is_executable() == base.is_executable()
            && theirs.is_executable() != base.is_executable()
        {
            theirs
        } else {
            ours
        };
        match (merged, prefer) {
            (Some(bytes), _) => Some(with_mode.with_bytes(bytes)),
            (None, Some(side)) => Some(if side == Prefer::Here { ours } else { theirs }.clone()),
            (None, None) => {
                let described: Vec<_> =
                    settings.iter().flat_map(|it| &it.deltas).flat_map(described).collect();
                let mut found = Conflict::in_settings(&name, &described);
                found.extend(found.is_empty().then(|| {
                    Conflict::of_file(&name, [ours, theirs].map(|it| *it != FileState::Absent))
                }));
                self.conflicts.extend(found);
                None
            }
        }
    }

    fn plan_work_tree(
        &mut self,
        checkout: &Checkout<'_>,
        own: &BTreeSet<PathBuf>,
        prefer: Option<Prefer>,
    ) -> Result<()> {
        let Checkout { context, repo, .. } = checkout;
        let dirty = BTreeSet::from_iter(repo.dirty_files(context, &[])?);
        let heads: HashMap<_, _> = checkout
            .uncommitted(own.clone(), &HashMap::new())?
            .into_iter()
            .map(|it| (it.path, it.committed))
            .collect();
        let mut files = std::mem::take(&mut self.files);
        // In a source that has no set-up yet, any file may be part of the one that arrives.
        let is_read =
            |file: &Arrival| checkout.tree().is_none() || checkout.in_home(&file.path).is_some();
        let blobs = files.iter().filter(|it| is_read(it)).filter_map(|file| match &file.content {
            Content::Theirs(entry) => Some(&entry.as_ref()?.blob),
            Content::Merged(_) => None,
        });
        let (contents, _) = repo.contents(context, &blobs.collect::<Vec<_>>());
        for file in &mut files {
            let (path, head) = (repo.root.join(&file.path), heads.get(&file.path));
            if head.is_none() && dirty.contains(&file.path) {
                self.held.push(Transfer::new(
                    &file.path,
                    "it has uncommitted work here; commit or discard that first",
                ));
                continue;
            }
            let (true, Ok(before)) = (is_read(file), context.files.state(&path)) else { continue };
            file.committed = match &file.content {
                Content::Merged(state) => state.clone(),
                Content::Theirs(entry) if head.is_some() => {
                    checkout.checked_out(&file.path, entry.as_ref())?
                }
                Content::Theirs(None) => FileState::Absent,
                Content::Theirs(Some(entry)) => match contents.get(&entry.blob) {
                    Some(bytes) => state_of(entry, bytes.clone()),
                    None => continue,
                },
            };
            let after = match head {
                Some(head) => {
                    self.three_way(checkout, &file.path, [head, &before, &file.committed], prefer)
                }
                None => Some(file.committed.clone()),
            };
            file.is_carried = head.is_some();
            file.change = after.map(|after| FileChange { path, before, after });
        }
        self.files = files;

        // No deploy comes between such a file and the next session.
        let live: Vec<_> = self.live(checkout).filter_map(|file| file.change.clone()).collect();
        let harms = if live.is_empty() {
            Vec::new()
        } else {
            Proof::for_plan(checkout.machine, &live).harms_of(&live)
        };
        let upstream = checkout.upstream.name();
        self.held.extend(harms.into_iter().map(|harm| {
            Transfer::new(
                upstream.as_ref(),
                redacted!("it would break a hook: ")
                    .and(harm.statement.trim_start_matches("then ")),
            )
        }));
        Ok(())
    }

    /// The files that the home has through a link.
    pub fn live<'s>(&'s self, checkout: &'s Checkout<'_>) -> impl Iterator<Item = &'s Arrival> {
        self.files.iter().filter(|file| checkout.is_linked(&file.path))
    }

    pub fn carry_out(
        &self,
        checkout: &Checkout<'_>,
        transaction: &mut Transaction<'_>,
    ) -> Result<()> {
        let Checkout { context, repo, upstream, .. } = checkout;
        let Some(theirs) = &self.theirs else { return Ok(()) };
        let mut placed = Vec::new();
        for Arrival { path, content, .. } in &self.files {
            placed.push((
                path.clone(),
                match content {
                    Content::Theirs(entry) => entry.clone(),
                    Content::Merged(file) => file
                        .bytes()
                        .map(|bytes| repo.store(context, path, bytes.into(), mode_of(file)))
                        .transpose()?,
                },
            ));
        }
        let message = format!("Merge {} on {}", upstream.name(), context.machine);
        let merge = |ours: &String| repo.merge_commit(context, [ours, theirs], &placed, &message);
        let target = self.ours.as_ref().map_or_else(|| Ok(theirs.clone()), merge)?;

        let by_git = self
            .live(checkout)
            .filter(|file| !file.is_carried)
            .filter_map(|file| file.change.clone());
        transaction.save_only(&by_git.collect::<Vec<_>>())?;
        let (carried, staged): (Vec<_>, Vec<_>) = self
            .files
            .iter()
            .zip(placed)
            .filter(|(file, _)| file.is_carried)
            .filter_map(|(file, placed)| Some((file.change.clone()?, placed)))
            .unzip();
        let changed: Vec<_> = carried.into_iter().filter(|change| !change.is_idle()).collect();
        transaction.apply(&changed).into_iter().collect::<Result<(), _>>()?;
        repo.stage(context, &staged)?;
        repo.fast_forward(context, &target)
    }
}
