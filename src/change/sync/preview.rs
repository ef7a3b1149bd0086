//! What a run would do, from the same steps on an overlay.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::checkout::Checkout;
use super::merge::UpstreamMerge;
use super::report::{Conflict, SCHEMA, SyncOutcome, SyncReport, Transfer, TransferKind};
use super::request::{Prefer, SyncRequest};
use super::three_way::without_conflicts;
use super::unpushed::{self, LONGEST_SUBJECT};
use crate::change::journal::Descent;
use crate::change::keep::uncommitted::{Uncommitted, vet};
use crate::change::keep::{KeepRequest, LeftOutReason, keep};
use crate::change::lagging::Lagging;
use crate::claude::facts::files::SETTINGS;
use crate::claude::scripts;
use crate::dotfiles::base::Bases;
use crate::dotfiles::merge::SettingsMerge;
use crate::engines::diff::{self, FileDiff, FileStatus, Side, described};
use crate::model::change::{FileChange, FileState};
use crate::model::redacted::redacted;
use crate::model::text::{count, shortened};
use crate::model::verdict::Verdict;
use crate::project::Machine;

/// The machine's name follows it.
pub const SUBJECT: &str = "Update the Claude Code set-up from ";

pub struct Plan {
    pub merge: UpstreamMerge,
    /// The paths in the repository that `keep` would write.
    pub kept: Vec<PathBuf>,
    pub report: SyncReport,
}

impl Plan {
    pub fn is_idle(&self) -> bool {
        let SyncReport { outgoing, incoming, errors, .. } = &self.report;
        let is_in_step = outgoing.is_empty()
            && incoming.is_empty()
            && self.merge.theirs.is_none()
            && self.merge.ours.is_none();
        is_in_step || self.merge.is_stopped || !errors.is_empty()
    }
}

/// What of the home's changes can be committed, and what cannot.
pub fn to_commit(
    checkout: &Checkout<'_>,
    request: &SyncRequest<'_>,
    lagging: &Lagging,
    kept: &[PathBuf],
    merged: &HashMap<PathBuf, FileState>,
    report: &mut SyncReport,
) -> Result<Vec<Uncommitted>> {
    let mut files = checkout.uncommitted(checkout.own_changes(kept)?, merged)?;
    files.retain_mut(|file| match lagging.get(&checkout.repo.root.join(&file.path)) {
        None => true,
        Some(Descent::Commit(_)) => false,
        Some(Descent::Settings { text }) => {
            let wanted = without_conflicts(text.as_bytes(), &file.wanted, &file.committed);
            wanted.map(|it| file.wanted = it).is_some()
        }
    });
    if let Some(tree) = checkout.tree() {
        let request = KeepRequest { with_env: request.with_env, ..KeepRequest::default() };
        report.left_out.extend(vet(checkout.context, checkout.source, tree, &request, &mut files)?);
    }
    Ok(files)
}

pub fn plan(checkout: &Checkout<'_>, request: &SyncRequest<'_>) -> Result<Plan> {
    let (context, prefer) = (checkout.context, request.prefer);
    let merge = UpstreamMerge::plan(checkout, prefer)?;
    let mut report = blank_report(checkout);
    (report.conflicts, report.held) = (merge.conflicts.clone(), merge.held.clone());
    if merge.is_stopped {
        return Ok(Plan { merge, kept: Vec::new(), report });
    }

    // Only a commit in HEAD's history takes a copy out of the home, so an overlay cannot show that.
    let is_shown = |path: &Path, change: &FileChange| {
        change.after != FileState::Absent || checkout.is_linked(path)
    };
    let arrivals = merge
        .files
        .iter()
        .filter_map(|file| file.change.as_ref().filter(|it| is_shown(&file.path, it)));
    let merged_context = context.after(arrivals);
    let merged = Machine::new(&merged_context);
    let withdrawn = checkout.withdrawn()?;
    let taken_out = |path: &PathBuf| Transfer::new(path, "deleted here before it was committed");
    report.outgoing.extend(withdrawn.iter().map(taken_out));
    let mut keeping = keep(&merged, &request.for_keep(true, withdrawn))?;
    if merged.required_tree().is_ok() {
        let differences = diff::diff(&merged, &[])?;
        differences
            .files
            .iter()
            .for_each(|file| add_difference(&mut report, checkout, file, prefer));
        describe_new(&mut report, checkout, &merged, &differences.files)?;
        report.errors = differences.errors;
    }
    add_arrivals(&mut report, checkout, &merge);
    describe_hooks(&mut report, &merged);

    let inside = |change: &FileChange| {
        let is_in_source =
            !matches!(change.after, FileState::Link(_)) && !change.path.starts_with(&context.home);
        Some(
            change.path.strip_prefix(&checkout.repo.root).ok().filter(|_| is_in_source)?.to_owned(),
        )
    };
    settle_removals(&mut report, checkout, &merge, &mut keeping.changes.made, prefer);
    let kept: Vec<_> = keeping.changes.made.iter().filter_map(inside).collect();
    let kept_context = merged_context.after(&keeping.changes.made);
    let committed = merge
        .files
        .iter()
        .filter(|it| it.change.is_some())
        .map(|it| (it.path.clone(), it.committed.clone()))
        .collect();
    report.left_out = keeping
        .left_out
        .into_iter()
        .filter(|left| left.reason != LeftOutReason::Conflict)
        .collect();
    report.servers_left = keeping.servers_left;
    report.errors.extend(keeping.changes.errors);
    report.errors.dedup();
    // Git sees no change yet in a file that is to stay as it is while the upstream's version arrives.
    let carried = merge.files.iter().filter(|it| it.is_carried).map(|it| it.path.clone());
    let after_keep = Machine::new(&kept_context);
    let after_keep = Checkout::of(&after_keep)?;
    // What arrives is tracked once it is merged.
    let written = [kept.clone(), after_keep.own_among(carried.collect(), |_| true)?].concat();
    let files =
        to_commit(&after_keep, request, &merge.still_lagging, &written, &committed, &mut report)?;
    report.outgoing.extend(merge.our_commits.iter().map(unpushed::listed));
    report.outgoing.extend(
        files.iter().flat_map(|file| of_change(&file.relative, &file.committed, &file.wanted)),
    );
    [&mut report.outgoing, &mut report.incoming].into_iter().for_each(fold_new_skills);
    Ok(Plan { merge, kept, report })
}

fn blank_report(Checkout { machine, context, source, upstream, .. }: &Checkout<'_>) -> SyncReport {
    let settings = machine.home.settings()[0].document.root();
    let is_set = |key: &&String| settings.is_some_and(|root| root.get(key).is_some());
    let (outgoing, incoming, conflicts, held, left_out, servers_left, errors) = Default::default();
    SyncReport {
        schema: SCHEMA,
        generated_at: context.now,
        home: context.home.as_path().into(),
        source: source.root.as_path().into(),
        upstream: upstream.name(),
        outcome: SyncOutcome::Idle,
        verdict: Verdict::Ok,
        local_keys: context.config.host.local_keys.iter().filter(is_set).cloned().collect(),
        outgoing,
        incoming,
        conflicts,
        held,
        left_out,
        servers_left,
        errors,
    }
}

fn of_change(relative: &Path, before: &FileState, after: &FileState) -> Vec<Transfer> {
    let edit = || SettingsMerge::of_edit(before.bytes().unwrap_or_default(), after.bytes()?, &[]);
    let settings = (relative == Path::new(SETTINGS)).then(edit).flatten();
    let differences = settings.iter().flat_map(|it| &it.deltas).flat_map(described);
    let mut transfers: Vec<_> =
        differences.map(|setting| Transfer::of_setting(relative, &setting)).collect();
    let whole = match (before, after) {
        (FileState::Absent, _) => Transfer::of_file(relative, TransferKind::New),
        (_, FileState::Absent) => Transfer::of_file(relative, TransferKind::Removed),
        _ if before.bytes() == after.bytes() => Transfer::new(relative, "its mode changed"),
        _ => Transfer::of_file(relative, TransferKind::Changed),
    };
    transfers.extend(transfers.is_empty().then_some(whole));
    transfers
}

/// What a deploy would bring, hold back, or leave in conflict.
pub fn add_difference(
    report: &mut SyncReport,
    checkout: &Checkout<'_>,
    file: &FileDiff,
    prefer: Option<Prefer>,
) {
    let relative = file.path.strip_prefix(&*report.home).unwrap_or(&file.path);
    let is_conflict = file.status == FileStatus::Conflict;
    if is_conflict && relative == Path::new(SETTINGS) && checkout.has_unreadable_settings() {
        report.held.push(Transfer::of_unreadable_settings());
        return;
    }
    if is_conflict && prefer.is_none() {
        let found = Conflict::in_settings(relative, &file.settings);
        report.conflicts.extend(
            found.is_empty().then(|| Conflict::of_file(relative, [true, file.in_source.is_some()])),
        );
        report.conflicts.extend(found);
    }
    if let Some(reason) = &file.held {
        report.held.extend((!file.may_last).then(|| Transfer::new(relative, reason)));
        if file.settings.is_empty() {
            return;
        }
    }
    let is_taken = |conflicts: bool| !conflicts || prefer == Some(Prefer::There);
    let settings = file
        .settings
        .iter()
        .filter(|it| it.side == Side::Source && !it.stays && !it.is_held && is_taken(it.conflicts));
    report.incoming.extend(settings.map(|setting| Transfer::of_setting(relative, setting)));
    report.incoming.push(match file.status {
        FileStatus::OnlyInSource => Transfer::of_file(relative, TransferKind::New),
        FileStatus::DeletedInSource => Transfer::of_file(relative, TransferKind::Removed),
        FileStatus::NotExecutable => Transfer::new(relative, "made executable"),
        FileStatus::Unlinked => Transfer::new(relative, "becomes a link"),
        FileStatus::ChangedInSource | FileStatus::Merges | FileStatus::Conflict
            if file.settings.is_empty() && is_taken(is_conflict) =>
        {
            Transfer::of_file(relative, TransferKind::Changed)
        }
        _ => return,
    });
}

/// Says more than "new" of the files that the home lacks: what the settings hold, and which ones it had.
fn describe_new(
    report: &mut SyncReport,
    checkout: &Checkout<'_>,
    merged: &Machine<'_>,
    files: &[FileDiff],
) -> Result<()> {
    if report.incoming.iter().all(|it| it.kind != TransferKind::New) {
        return Ok(());
    }
    let (bases, withdrawn) =
        (Bases::of(checkout.context, &checkout.folder)?, checkout.withdrawn()?);
    let settings = files.iter().find(|file| *file.path == report.home.join(SETTINGS));
    let settings =
        settings.and_then(|file| merged.context.files.state(file.in_source.as_ref()?).ok());
    for transfer in std::mem::take(&mut report.incoming) {
        let relative = PathBuf::from(&transfer.path);
        match &settings {
            _ if transfer.kind != TransferKind::New => report.incoming.push(transfer),
            _ if withdrawn.contains(&relative) => {}
            Some(settings) if transfer.path == SETTINGS => {
                report.incoming.extend(of_change(&relative, &FileState::Absent, settings))
            }
            _ if bases.get(&relative).is_some() => {
                report.incoming.push(Transfer::of_file(&relative, TransferKind::Restored))
            }
            _ => report.incoming.push(transfer),
        }
    }
    Ok(())
}

/// A file that the upstream removes and `keep` would write was edited here, which is a conflict.
fn settle_removals(
    report: &mut SyncReport,
    checkout: &Checkout<'_>,
    merge: &UpstreamMerge,
    kept: &mut Vec<FileChange>,
    prefer: Option<Prefer>,
) {
    for file in &merge.files {
        let Some(removal) = file.change.as_ref().filter(|it| it.after == FileState::Absent) else {
            continue;
        };
        let Some(place) =
            kept.iter().position(|it| it.path == removal.path && it.after != FileState::Absent)
        else {
            continue;
        };
        let relative = checkout.name_of(&file.path);
        if prefer != Some(Prefer::Here) {
            kept.remove(place);
        }
        if prefer != Some(Prefer::There) {
            report.incoming.retain(|it| Path::new(&it.path) != relative);
        }
        report
            .conflicts
            .extend(prefer.is_none().then(|| Conflict::of_file(&relative, [true, false])));
    }
}

/// What the merge itself does to the home and to the rest of the repository, and who made each change.
fn add_arrivals(report: &mut SyncReport, checkout: &Checkout<'_>, merge: &UpstreamMerge) {
    let (mut last_commit, mut others) = (HashMap::new(), 0);
    for file in &merge.files {
        let Some((relative, change)) = checkout.in_home(&file.path).zip(file.change.as_ref())
        else {
            others += 1;
            continue;
        };
        // chezmoi leaves a file in the home when it leaves the source.
        let is_removal = change.after == FileState::Absent
            && checkout.tree().is_some_and(|it| it.chezmoi.is_none())
            && checkout.context.files.is_present(&report.home.join(&relative));
        if !change.is_idle() && (is_removal || checkout.is_linked(&file.path)) {
            report.incoming.extend(of_change(&relative, &change.before, &change.after));
        }
        last_commit.extend(
            merge
                .their_commits
                .iter()
                .find(|it| it.paths.contains(&file.path))
                .map(|it| (relative, it)),
        );
    }
    for transfer in &mut report.incoming {
        if let Some(commit) = last_commit.get(Path::new(&transfer.path)) {
            let by = commit.subject.strip_prefix(SUBJECT).unwrap_or(&commit.author);
            (transfer.by, transfer.at) = (Some(shortened(by, LONGEST_SUBJECT).into()), commit.at);
        }
    }
    report.incoming.sort_by_key(|it| (it.path != SETTINGS, it.path.clone()));
    report.incoming.extend((others > 0).then(|| {
        Transfer::new(
            report.upstream.as_ref(),
            format!("{} outside the set-up", count(others, "file")),
        )
    }));
}

/// Code that will run by itself deserves a closer look.
fn describe_hooks(report: &mut SyncReport, merged: &Machine<'_>) {
    let used = std::cell::LazyCell::new(|| scripts::in_home(&merged.home));
    for transfer in report.incoming.iter_mut().filter(|it| it.path != SETTINGS) {
        if let Some(used) = used.iter().find(|used| used.script == report.home.join(&transfer.path))
        {
            transfer.change =
                transfer.change.clone().and(redacted!(", and runs on {}", used.trigger));
        }
    }
}

/// One line for a new skill, however many files it has.
fn fold_new_skills(transfers: &mut Vec<Transfer>) {
    let skill_of = |it: &Transfer| {
        let folder = Path::new(&it.path)
            .ancestors()
            .skip(1)
            .find(|it| it.parent() == Some(Path::new("skills")))?;
        (it.kind == TransferKind::New).then(|| folder.display().to_string())
    };
    let mut sizes = BTreeMap::<String, usize>::new();
    transfers.iter().filter_map(skill_of).for_each(|skill| *sizes.entry(skill).or_default() += 1);
    sizes.retain(|_, size| *size > 1);
    let mut seen = HashSet::new();
    transfers.retain_mut(|transfer| {
        let Some((skill, size)) = skill_of(transfer).and_then(|skill| sizes.get_key_value(&skill))
        else {
            return true;
        };
        (transfer.path, transfer.change) = (skill.clone(), count(*size, "new file").into());
        seen.insert(skill)
    });
}
