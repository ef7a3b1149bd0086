//! What the commands that write have done.

use std::path::Path;

use super::page::{Line, Page, Tone};
use super::{diff, findings};
use crate::change::deploy::Deployment;
use crate::change::fix::FixReport;
use crate::change::keep::{Keeping, LeftOutReason};
use crate::change::publish::Publication;
use crate::change::report::{Changed, Changes};
use crate::change::undo::Needed;
use crate::change::undo::{UndoList, Undoing};
use crate::diagnostic::{Finding, Safety};
use crate::dotfiles::drift::Change;
use crate::model::secrets::MASK;
use crate::model::shell::ShellLine;
use crate::model::text::{count, joined, some_of};

const LABEL: usize = 8;

fn heading(page: &mut Page, command: &str, detail: String, dry_run: bool) {
    let mode = if dry_run { " (dry run)" } else { "" };
    page.wrap(0, 2, Tone::Strong.text(command).plain(detail + mode));
}

fn row(page: &mut Page, tone: Tone, label: impl ToString, text: impl Into<Line>) {
    page.wrap(2, LABEL, tone.text(format!("{:LABEL$}", label.to_string())).join(text.into()));
}

fn named(path: &Path, folder: &Path, keys: &[String]) -> Line {
    let keys = if keys.is_empty() { String::new() } else { format!(" ({})", joined(keys)) };
    Line::from(path.strip_prefix(folder).unwrap_or(path).display()).then(Tone::Dim, keys)
}

/// Each change with its diff, and what failed.
pub fn files(page: &mut Page, changes: &Changes) {
    for Changed { path, action, target, diff } in &changes.changes {
        let target = target.as_ref().map(|target| format!(" -> {}", target.display()));
        row(
            page,
            Tone::Good,
            action,
            Line::from(path.display()).then(Tone::Dim, target.unwrap_or_default()),
        );
        diff::text(page, 4, diff);
    }
    changes.errors.iter().for_each(|error| row(page, Tone::Bad, "error", error));
}

fn way_back(page: &mut Page, has_changed: bool) {
    if has_changed {
        page.command(0, Tone::Dim.text("To take this back:"), &ShellLine::new("bob undo"));
    }
}

pub fn report(page: &mut Page, report: &FixReport) {
    let FixReport { fixed, left, refused, without_fix, changes, .. } = report;
    for id in without_fix {
        let cause = match left.iter().any(|finding| finding.id.id == id) {
            true => format!("bob has no fix for this {id}; it needs a person."),
            false => format!("Nothing here has the id {id} and a fix."),
        };
        page.wrap(0, 2, cause);
    }
    if !without_fix.is_empty()
        && fixed.is_empty()
        && changes.errors.is_empty()
        && refused.is_empty()
    {
        let (asked, others): (Vec<_>, Vec<_>) =
            left.iter().partition(|it| without_fix.iter().any(|id| id == it.id.id));
        for finding in asked {
            page.gap();
            findings::finding(page, 2, finding);
        }
        if !others.is_empty() {
            page.gap();
            page.line(0, format!("bob doctor lists {}.", count(others.len(), "other problem")));
        }
        return;
    }
    if !fixed.is_empty() || !changes.errors.is_empty() {
        heading(page, "bob fix", String::new(), changes.dry_run);
    }
    for finding in fixed {
        row(page, Tone::Good, if changes.dry_run { "fix" } else { "fixed" }, &finding.message);
    }
    page.gap();
    files(page, changes);
    if !left.is_empty() {
        page.gap();
        page.line(0, Tone::Strong.text("Left for you:"));
    }
    for finding in left {
        page.gap();
        findings::finding(page, 2, finding);
    }
    page.gap();
    refused.iter().for_each(|reason| page.wrap(0, 2, Tone::Dim.text(reason)));
    let (problems, files) = (count(fixed.len(), "problem"), count(changes.changes.len(), "file"));
    let rest = if left.is_empty() {
        String::new()
    } else {
        format!(" {} left.", count(left.len(), "problem"))
    };
    let summary = match (fixed.len(), changes.dry_run) {
        (0, _) if left.is_empty() && changes.errors.is_empty() => "Nothing to fix.".to_owned(),
        (0, _) => "Nothing was fixed.".to_owned(),
        (_, true) => format!("Would fix {problems} in {files}."),
        (_, false) => format!("Fixed {problems} in {files}."),
    };
    page.wrap(0, 0, summary + &rest);
    let needs_name = |finding: &&Finding| {
        finding.diagnostic.fix.as_ref().is_some_and(|fix| fix.safety == Safety::WhenNamed)
    };
    if let Some(finding) = left.iter().find(needs_name) {
        page.wrap(
            0,
            0,
            Tone::Dim.text(format!(
                "A fix that deletes or grants something needs its id: bob fix {}",
                finding.id
            )),
        );
    }
    way_back(page, !changes.dry_run && !changes.changes.is_empty());
}

pub fn keeping(page: &mut Page, keeping: &Keeping) {
    let Keeping { home, source, changes, left_out, .. } = keeping;
    heading(
        page,
        "bob keep",
        format!(" — {} to {}", home.display(), source.display()),
        changes.dry_run,
    );
    files(page, changes);
    let mut lines = changes.changes.iter().flat_map(|it| &it.diff.hunks).flat_map(|it| &it.lines);
    if lines.any(|line| line.starts_with('+') && line.contains(MASK)) {
        let caution =
            format!("{MASK} is masked only on this screen: the source gets the full text.");
        page.wrap(2, 0, Tone::Warn.text(caution));
    }
    for left in left_out {
        let tone = if left.is_drift || left.secret.is_some() { Tone::Warn } else { Tone::Dim };
        row(
            page,
            tone,
            "left",
            named(&left.path, home, &Vec::from_iter((!left.keys.is_empty()).then(|| left.part())))
                .plain(format!(": {}", left.cause())),
        );
    }
    for rule in &keeping.lifted_rules {
        row(page, Tone::Warn, "lifted", format!("{rule}, which was removed here"));
    }
    if !keeping.servers_left.is_empty() {
        row(
            page,
            Tone::Dim,
            "left",
            format!(
                "the MCP servers in ~/.claude.json, which also holds your login: {}",
                some_of(&keeping.servers_left)
            ),
        );
    }
    page.gap();
    made(
        page,
        changes.changes.len(),
        changes.dry_run,
        changes.errors.is_empty().then_some("Nothing was kept."),
    );
    if let Some(conflict) = left_out.iter().find(|left| left.reason == LeftOutReason::Conflict) {
        diff::ways_out_of_conflict(page, &conflict.path);
    }
    way_back(page, !changes.dry_run && !changes.changes.is_empty());
    if keeping.needs_deploy && !changes.dry_run {
        page.command(
            0,
            Tone::Dim.text("To get the source's own changes here:"),
            &ShellLine::new("bob deploy"),
        );
    }
    if let Some(commit) = keeping.commit.as_ref().filter(|_| !changes.dry_run) {
        page.gap();
        page.command(0, Tone::Strong.text("next:"), commit);
    }
}

fn made(page: &mut Page, number: usize, dry_run: bool, if_none: Option<&str>) {
    page.line(
        0,
        match (number, if_none) {
            (0, Some(text)) => text.to_owned(),
            _ => format!(
                "{} {}.",
                if dry_run { "Would make" } else { "Made" },
                count(number, "change")
            ),
        },
    );
}

pub fn undoing(page: &mut Page, undoing: &Undoing) {
    let Undoing { entry, edited, changes, generated_at, .. } = undoing;
    let Some(entry) = entry else { return page.line(0, "Nothing to undo.") };
    heading(
        page,
        "bob undo",
        format!(" — bob {}, {}", entry.command, entry.at.relative_to(*generated_at)),
        changes.dry_run,
    );
    files(page, changes);
    left_by_undo(page, undoing);
    page.gap();
    made(page, changes.changes.len(), changes.dry_run, None);
    if !edited.is_empty() {
        page.wrap(0, 2, format!("What that run replaced is in {}", entry.saved_in.display()));
    }
}

/// What stays as it is, and what stops working.
pub fn left_by_undo(page: &mut Page, Undoing { edited, needed, breaks, .. }: &Undoing) {
    edited.iter().for_each(|path| {
        row(page, Tone::Warn, "left", format!("{}: it was edited since", path.display()))
    });
    for Needed { path, reason } in needed {
        row(page, Tone::Warn, "left", format!("{}: {reason}", path.display()));
    }
    breaks.iter().for_each(|harm| row(page, Tone::Warn, "breaks", harm));
}

pub fn undo_list(page: &mut Page, list: &UndoList) {
    list.errors.iter().for_each(|error| page.unread(error));
    if list.entries.is_empty() && list.errors.is_empty() {
        return page.line(0, "Nothing to undo.");
    }
    let rows = list.entries.iter().map(|entry| {
        let paths: Vec<_> = entry.paths.iter().map(|path| path.display()).collect();
        vec![
            entry.at.relative_to(list.generated_at).into(),
            format!("bob {}", entry.command).into(),
            some_of(&paths).into(),
        ]
    });
    page.table(0, &["when", "command", "files"], rows);
}

pub fn deployment(page: &mut Page, deployment: &Deployment) {
    let Deployment { home, source, changes, edits, errors, dry_run, .. } = deployment;
    heading(page, "bob deploy", format!(" — {} to {}", source.display(), home.display()), *dry_run);
    for change in changes {
        row(page, Tone::Good, change.action, named(&change.path, home, &change.keys));
        for rule in &change.lifted_rules {
            row(page, Tone::Warn, "lifted", format!("{rule}, which the source has removed"));
        }
        if *dry_run {
            diff::text(page, 4, &change.diff);
        }
    }
    for edit in edits {
        let label = match edit.was {
            Change::Edited => "edited",
            _ => "held",
        };
        let reason = edit.reason.as_ref().map(|reason| format!(": {reason}"));
        row(
            page,
            Tone::Warn,
            label,
            named(&edit.path, home, &edit.keys).plain(reason.unwrap_or_default()),
        );
    }
    errors.iter().for_each(|error| row(page, Tone::Bad, "error", error));
    page.gap();
    if let Some(saved) = &deployment.saved {
        let place = deployment.saved_in.as_ref().map(|folder| format!(" in {}", folder.display()));
        let verb = if *dry_run { "Would save" } else { "Saved" };
        return page.wrap(
            0,
            2,
            format!("{verb} {}{}", count(saved.len(), "file"), place.unwrap_or_default()),
        );
    }
    made(page, changes.len(), *dry_run, errors.is_empty().then_some("Nothing to deploy."));
    way_back(page, !dry_run && !changes.is_empty());
    if !edits.is_empty() {
        page.command(0, Tone::Dim.text("To see what was left alone:"), &ShellLine::new("bob diff"));
    }
}

pub fn publication(page: &mut Page, publication: &Publication) {
    for stored in &publication.stored {
        page.wrap(
            0,
            2,
            Tone::Good.text("stored ").plain(format!(
                "{} in {}",
                stored.machine,
                stored.path.display()
            )),
        );
    }
    for failure in &publication.failed {
        page.wrap(
            0,
            2,
            Tone::Bad.text("failed ").plain(format!("{}: {}", failure.machine, failure.error)),
        );
    }
}
