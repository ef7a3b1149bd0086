//! Commits the home's changes, and no other work in the repository.

use super::checkout::{Checkout, mode_of};
use super::preview::{SUBJECT, to_commit};
use super::report::SyncReport;
use super::request::SyncRequest;
use super::three_way::agreed;
use crate::change::apply::NewBase;
use crate::change::apply::Transaction;
use crate::change::journal::Descent;
use crate::change::keep::uncommitted::Uncommitted;
use crate::change::lagging::{self, Lagging};
use crate::dotfiles::base::{Bases, stored_content};
use anyhow::Result;
use std::collections::HashMap;

pub fn commit(
    checkout: &Checkout<'_>,
    request: &SyncRequest<'_>,
    lagging: &Lagging,
    transaction: &mut Transaction<'_>,
    report: &mut SyncReport,
) -> Result<()> {
    let Checkout { context, repo, .. } = checkout;
    let files = to_commit(checkout, request, lagging, &[], &HashMap::new(), report)?;
    if files.is_empty() {
        return Ok(());
    }
    let is_whole = |file: &&Uncommitted| {
        context.files.state(&repo.root.join(&file.path)).is_ok_and(|it| it == file.wanted)
    };
    let (whole, partial): (Vec<_>, Vec<_>) = files.iter().partition(is_whole);
    let mut placed = Vec::new();
    for Uncommitted { path, wanted, .. } in partial {
        let entry =
            wanted.bytes().map(|bytes| repo.store(context, path, bytes.into(), mode_of(wanted)));
        placed.push((path.clone(), entry.transpose()?));
    }
    repo.stage(context, &placed)?;
    let paths: Vec<_> = whole.iter().map(|file| file.path.as_path()).collect();
    placed.extend(repo.stage_files(context, &paths)?);
    let made = repo.commit(context, &placed, &paths, &format!("{SUBJECT}{}", context.machine));
    follow_commit_hooks(checkout, &whole, transaction)?;
    made?;
    follow_conflicts(checkout, &files, lagging.clone())
}

/// Of settings in conflict, what was just committed is agreed on too.
fn follow_conflicts(
    checkout: &Checkout<'_>,
    files: &[Uncommitted],
    mut lagging: Lagging,
) -> Result<()> {
    let Checkout { context, repo, .. } = checkout;
    for file in files {
        let path = repo.root.join(&file.path);
        if let Some(Descent::Settings { text }) = lagging.get(&path) {
            let descent = agreed(text.as_bytes(), &context.files.state(&path)?, &file.wanted);
            lagging.extend(descent.map(|descent| (path, descent)));
        }
    }
    Ok(lagging::store(context, &lagging)?)
}

/// What a commit hook makes of a kept file is a change of the source's, on top of the home's own.
fn follow_commit_hooks(
    checkout: &Checkout<'_>,
    files: &[&Uncommitted],
    transaction: &mut Transaction<'_>,
) -> Result<()> {
    let Checkout { context, repo, folder, .. } = checkout;
    context.files.forget();
    let bases = Bases::of(context, folder)?;
    let moved = |file: &&Uncommitted| {
        let now = context.files.bytes(&repo.root.join(&file.path)).ok()??;
        let base = bases.get(&file.relative).filter(|_| file.wanted.bytes() != Some(&now))?;
        Some(NewBase {
            relative: file.relative.clone(),
            content: stored_content(context, &base.digest)?,
            uncommitted: Some(now),
            earlier: base.earlier_content(context),
        })
    };
    let moved: Vec<_> = files.iter().filter_map(moved).collect();
    if !moved.is_empty() {
        let head = repo.head(context).commit;
        transaction.for_good(|it| it.set_bases(folder, head, moved, &[]))?;
    }
    Ok(())
}
