//! Merges the upstream into the source. All is worked out before anything is written, so git never
//! stops in the middle.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::checkout::{Checkout, mode_of, state_of};
use super::report::{Conflict, Transfer};
use super::request::Prefer;
use super::three_way::{agreed, three_way};
use super::unpushed;
use crate::change::apply::Transaction;
use crate::change::journal::Descent;
use crate::change::keep::{LeftOutReason, spoilt};
use crate::change::lagging::{self, Lagging};
use crate::diagnose::proof::Proof;
use crate::model::change::{FileChange, FileState};
use crate::model::path::PathSet;
use crate::model::redacted::redacted;
use crate::model::shell::ShellLine;
use crate::system::git::exchange::{Commit, TreeChange, TreeEntry};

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
    pub conflicts: Vec<Conflict>,
    pub held: Vec<Transfer>,
    /// One of those keeps the whole merge from being made.
    pub is_stopped: bool,
    /// The linked files that lag behind HEAD now, and those that will after the merge.
    lagging: Lagging,
    pub still_lagging: Lagging,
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
    pub is_carried: bool,
}

enum Content {
    Theirs(Option<TreeEntry>),
    Merged(FileState),
}

impl Arrival {
    fn new(path: PathBuf, content: Content) -> Self {
        Self { path, content, committed: FileState::Absent, change: None, is_carried: false }
    }
}

impl UpstreamMerge {
    pub fn plan(checkout: &Checkout<'_>, prefer: Option<Prefer>) -> Result<Self> {
        let Checkout { context, repo, upstream, .. } = checkout;
        let (head, tip) = (repo.head(context).commit, repo.tip(context, &upstream.tracking_ref()));
        let mut lagging = lagging::read(context)?;
        let mut own = checkout.own_changes(&[])?;
        if !lagging.is_empty() {
            // An undo also takes back files that are no part of the set-up, where the home is the checkout.
            let dirty = repo.dirty_files(context, &[checkout.prefix()])?.into_iter();
            own.extend(dirty.filter(|it| lagging.contains_key(&repo.root.join(it))));
        }
        lagging.retain(|path, _| path.strip_prefix(&repo.root).is_ok_and(|it| own.contains(it)));
        if head == tip && lagging.is_empty() {
            return Ok(Self::default());
        }
        let base = head
            .as_ref()
            .zip(tip.as_ref())
            .and_then(|(head, tip)| repo.merge_base(context, head, tip));
        let [ours, theirs] =
            [head.clone(), tip.clone()].map(|commit| commit.filter(|it| Some(it) != base.as_ref()));
        let since_base = |tip: &Option<String>| {
            tip.as_ref().map_or(Ok(Vec::new()), |tip| repo.commits(context, tip, base.as_deref()))
        };
        let mut merge = Self {
            our_commits: since_base(&ours)?,
            their_commits: since_base(&theirs)?,
            ours,
            theirs,
            lagging,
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
        if merge.ours.is_some() {
            unpushed::with_secrets(checkout, tip.as_deref())?
                .into_iter()
                .for_each(|it| merge.stop_for(it));
        }
        merge.combine(checkout, theirs, ours, prefer)?;
        merge.add_lagging(checkout, head.as_deref())?;
        if !merge.files.is_empty() {
            merge.plan_work_tree(checkout, &own, head.as_deref().unwrap_or_default(), prefer)?;
            merge.prove(checkout);
        }
        Ok(merge)
    }

    fn stop_for(&mut self, held: Transfer) {
        self.held.push(held);
        self.is_stopped = true;
    }

    fn stop_at(&mut self, conflicts: Vec<Conflict>) {
        self.conflicts.extend(conflicts);
        self.is_stopped = true;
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
                    match three_way(checkout, &path, [&base?, &own?, &their?], prefer) {
                        Ok(merged) => Content::Merged(merged),
                        Err(conflicts) => {
                            self.stop_at(conflicts);
                            continue;
                        }
                    }
                }
                None if after.is_some()
                    && (added.has_folder(&path)
                        || path.ancestors().any(|it| added.has_file(it))) =>
                {
                    self.stop_for(Transfer::new(
                        &checkout.name_of(&path),
                        "one side has a file where the other has a folder; rename one of them",
                    ));
                    continue;
                }
                None => Content::Theirs(after),
            };
            self.files.push(Arrival::new(path, content));
        }
        Ok(())
    }

    /// What a lagging file lacks of HEAD arrives as the upstream's changes do.
    fn add_lagging(&mut self, checkout: &Checkout<'_>, head: Option<&str>) -> Result<()> {
        let Some(head) = head.filter(|_| !self.lagging.is_empty()) else { return Ok(()) };
        let mut entries = checkout.entries(head)?;
        for path in self.lagging.keys().filter_map(|it| it.strip_prefix(&checkout.repo.root).ok()) {
            if self.files.iter().all(|file| file.path != path) {
                self.files.push(Arrival::new(path.into(), Content::Theirs(entries.remove(path))));
            }
        }
        Ok(())
    }

    /// What each of the home's changed files descends from.
    fn bases(
        &self,
        checkout: &Checkout<'_>,
        own: &BTreeSet<PathBuf>,
    ) -> Result<HashMap<PathBuf, FileState>> {
        let (mut older, mut commits) = (HashMap::new(), HashMap::new());
        for (path, descent) in &self.lagging {
            let path = path.strip_prefix(&checkout.repo.root)?;
            older.insert(path.to_owned(), checkout.version(path, descent, &mut commits)?);
        }
        let files = checkout.uncommitted(own.clone(), &older)?.into_iter();
        Ok(files.map(|it| (it.path, it.committed)).collect())
    }

    fn plan_work_tree(
        &mut self,
        checkout: &Checkout<'_>,
        own: &BTreeSet<PathBuf>,
        head: &str,
        prefer: Option<Prefer>,
    ) -> Result<()> {
        let Checkout { context, repo, .. } = checkout;
        let dirty = BTreeSet::from_iter(repo.dirty_files(context, &[])?);
        let bases = self.bases(checkout, own)?;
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
            let (path, base) = (repo.root.join(&file.path), bases.get(&file.path));
            if base.is_none() && dirty.contains(&file.path) {
                self.stop_for(Transfer::new(
                    &file.path,
                    "it has uncommitted work here; commit or discard that first",
                ));
                continue;
            }
            let (true, Ok(before)) = (is_read(file), context.files.state(&path)) else { continue };
            file.committed = match &file.content {
                Content::Merged(state) => state.clone(),
                Content::Theirs(entry) if base.is_some() => {
                    checkout.checked_out(&file.path, entry.as_ref())?
                }
                Content::Theirs(None) => FileState::Absent,
                Content::Theirs(Some(entry)) => match contents.get(&entry.blob) {
                    Some(bytes) => state_of(entry, bytes.clone()),
                    None => continue,
                },
            };
            let (conflicts, held) = (self.conflicts.len(), self.held.len());
            let after = self.merged_into(checkout, file, base, &before, prefer);
            let is_conflict = conflicts < self.conflicts.len();
            if is_conflict || held < self.held.len() {
                let in_part = base.filter(|_| is_conflict && checkout.is_settings(&file.path));
                let descent = in_part
                    .and_then(|base| {
                        agreed(base.bytes().unwrap_or_default(), &after, &file.committed)
                    })
                    .or_else(|| self.lagging.get(&path).cloned());
                self.still_lagging
                    .insert(path.clone(), descent.unwrap_or(Descent::Commit(head.into())));
            }
            file.is_carried = base.is_some() || after != file.committed;
            file.change = Some(FileChange { path, before, after });
        }
        self.files = files;
        Ok(())
    }

    /// What becomes of the work tree's file. A conflict or a fault in a linked one holds back only itself.
    fn merged_into(
        &mut self,
        checkout: &Checkout<'_>,
        file: &Arrival,
        base: Option<&FileState>,
        before: &FileState,
        prefer: Option<Prefer>,
    ) -> FileState {
        let is_linked = checkout.is_linked(&file.path);
        let is_blank = file.committed.bytes().is_some_and(|it| it.trim_ascii().is_empty());
        let can_replace = is_blank || !checkout.is_settings(&file.path);
        // A deploy holds back any other file of a home of copies.
        if (is_linked || checkout.is_settings(&file.path))
            && let Some(fault) = fault_in(checkout, file, before, prefer)
        {
            match (is_linked, prefer) {
                // Settings that do not load cannot be merged, so nothing is committed over them.
                (true, Some(Prefer::Here)) if can_replace => {}
                (true, _) => self.held.push(fault),
                (false, _) => self.stop_for(fault),
            }
            return before.clone();
        }
        let Some(base) = base else { return file.committed.clone() };
        if is_linked && checkout.is_settings(&file.path) && checkout.has_unreadable_settings() {
            self.held.push(Transfer::of_unreadable_settings());
            return before.clone();
        }
        let merged =
            |prefer| three_way(checkout, &file.path, [base, before, &file.committed], prefer);
        match merged(prefer) {
            Ok(after) => return after,
            Err(conflicts) if is_linked => self.conflicts.extend(conflicts),
            Err(conflicts) => self.stop_at(conflicts),
        }
        let rest = checkout.is_settings(&file.path).then(|| merged(Some(Prefer::Here)).ok());
        rest.flatten().unwrap_or_else(|| before.clone())
    }

    /// No deploy comes between a linked file and the next session.
    fn prove(&mut self, checkout: &Checkout<'_>) {
        let live: Vec<_> = self.live(checkout).filter_map(|file| file.change.clone()).collect();
        if live.is_empty() {
            return;
        }
        for harm in Proof::for_plan(checkout.machine, &live).harms_of(&live) {
            let reason = redacted!("it would break a hook: ").and(harm.statement);
            self.stop_for(Transfer::new(checkout.upstream.name().as_ref(), reason));
        }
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
        let head = repo.head(context).commit;
        let descent = |file: &Arrival| {
            let path = repo.root.join(&file.path);
            let descent = self.lagging.get(&path).cloned().or(head.clone().map(Descent::Commit))?;
            path.to_str().is_some().then_some((path, descent))
        };
        transaction.note_merged(self.live(checkout).filter_map(descent).collect());
        // A run that is killed in between must know both, and count from the older.
        let from_head = |path: &PathBuf| Some((path.clone(), Descent::Commit(head.clone()?)));
        let mut both: Lagging = self.still_lagging.keys().filter_map(from_head).collect();
        both.extend(self.lagging.clone());
        lagging::store(context, &both)?;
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
        let target = match (&self.ours, &self.theirs) {
            (Some(ours), Some(theirs)) => {
                Some(repo.merge_commit(context, [ours, theirs], &placed, &message)?)
            }
            (_, theirs) => theirs.clone(),
        };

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
        target.iter().try_for_each(|target| repo.fast_forward(context, target))?;
        Ok(lagging::store(context, &self.still_lagging)?)
    }
}

/// Why the upstream's version must not take the place of the one that works here.
fn fault_in(
    checkout: &Checkout<'_>,
    file: &Arrival,
    before: &FileState,
    prefer: Option<Prefer>,
) -> Option<Transfer> {
    let name = checkout.name_of(&file.path);
    let may_empty = prefer == Some(Prefer::There) || *before == FileState::Absent;
    let old = before.bytes().unwrap_or(b"{}");
    let (upstream, there) = (checkout.upstream.name(), ShellLine::new("bob sync --prefer there"));
    let reason = match spoilt(&name, old, file.committed.bytes()?, may_empty)? {
        LeftOutReason::Emptied => {
            format!("it is empty in {upstream}; mend it there, or take it so with {there}")
        }
        LeftOutReason::ConflictMarkers => {
            format!("it has conflict markers in {upstream}; mend it there")
        }
        _ => format!("it would not load as {upstream} has it; mend it there"),
    };
    Some(Transfer::new(&name, reason))
}
