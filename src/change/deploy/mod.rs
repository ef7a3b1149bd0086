//! `bob deploy`: brings the source's changes into the home, and leaves every live edit alone.

mod bases;
mod report;
mod save;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

pub use self::report::{Applied, Deployment, LeftAlone, SCHEMA};
pub use self::save::save_only;
use super::apply::Transaction;
use super::journal::WritingCommand;
use super::report::{Action, Changed, Changes};
use crate::claude::facts::files::SETTINGS;
use crate::diagnose::deploying::hold_harmful;
use crate::dotfiles::base::linking_marker;
use crate::dotfiles::drift;
use crate::dotfiles::drift::{Change, Comparison, Difference, Hold};
use crate::dotfiles::plan::DeployPlanner;
use crate::dotfiles::source::Tree;
use crate::model::path::{PathSet, folder_of};
use crate::project::Machine;
use crate::system::files::Files;
use crate::system::write;

/// The order in which no hook ever names a script that is not there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum WriteOrder {
    /// Orphans that have a new file's place.
    Obstacles,
    Files,
    Settings,
    Orphans,
}

/// `overwrite` names the live edits to replace all the same.
pub fn deploy(machine: &Machine<'_>, dry_run: bool, overwrite: &[PathBuf]) -> Result<Deployment> {
    machine.required_tree()?;
    let begin = || Transaction::begin(machine.context, WritingCommand::Deploy);
    deploy_in(machine, overwrite, (!dry_run).then(begin).transpose()?)
}

/// It finishes the `transaction`. A dry run has none.
pub(super) fn deploy_in(
    machine: &Machine<'_>,
    overwrite: &[PathBuf],
    mut transaction: Option<Transaction<'_>>,
) -> Result<Deployment> {
    let (context, dry_run) = (machine.context, transaction.is_none());
    let (source, tree) = machine.required_tree()?;
    let mut comparison = drift::compare(&machine.home, source, tree, None);
    let resolve = |named: &PathBuf| {
        let is_compared = |relative: &PathBuf| {
            comparison.source_of(relative).is_some()
                || comparison.at(relative).iter().any(|found| found.change != Change::Local)
        };
        comparison.resolve(context, named).filter(is_compared).with_context(|| {
            format!("--overwrite {}: not a file that the source deploys\nbob diff lists the live edits.", named.display())
        })
    };
    let overwrite = overwrite.iter().map(resolve).collect::<Result<HashSet<_>>>()?;
    overwrite.iter().for_each(|relative| comparison.overwrite(relative));
    hold_harmful(machine, tree, &mut comparison);
    let graded = comparison.differences.iter().filter(|found| found.change != Change::Local);
    let (wanted, mut left): (Vec<_>, Vec<_>) = graded.partition(|found| found.is_deployable());

    let mut changes = Changes::new(dry_run);
    comparison.errors.iter().for_each(|error| changes.fail(error));
    let mut outcome =
        carry_out(&context.files, &comparison, tree, &wanted, &mut changes, transaction.as_mut());
    if let Some(mut transaction) = transaction {
        for leftover in &comparison.leftovers {
            write::sweep(&context.files, folder_of(leftover));
            outcome.removed.extend([leftover.clone(), leftover.join("any")]);
        }
        transaction.remove_emptied(outcome.removed, &context.home);
        // Settings that are held or in conflict have a base of their own.
        let is_open = |found: &&&Difference| match comparison.merges.get(&found.relative) {
            Some(merge) if merge.settings().is_some() => {
                found.hold.as_ref().is_some_and(|hold| !matches!(hold, Hold::Harmful(_)))
            }
            Some(_) => found.hold.is_some(),
            None => true,
        };
        outcome.unsettled.extend(left.iter().filter(is_open).map(|found| found.relative.as_path()));
        bases::record(machine, &comparison, &wanted, &outcome.unsettled, &mut transaction)
            .unwrap_or_else(|error| changes.fail(format!("{error:#}")));
        if changes.errors.is_empty() {
            let _ = write::remove(&context.files, &linking_marker(context));
        }
        changes.saved_in = transaction.finish();
    }
    left.retain(|found| !found.may_last());
    let left_alone = |found: &Difference| LeftAlone {
        path: context.home.join(&found.relative).into(),
        was: found.change,
        keys: found.keys.clone(),
        reason: (found.hold.as_ref().map(Hold::to_string)).or_else(|| match &found.renamed_to {
            Some(new) => Some(format!("it was renamed here to {}", new.display())),
            None if found.is_conflict => Some("both sides changed it".to_owned()),
            None => overwrite
                .contains(&found.relative)
                .then(|| "in settings, --overwrite settles only conflicts".to_owned()),
        }),
    };
    Ok(Deployment {
        changes: outcome.applied,
        ..Deployment::new(
            machine,
            &source.root,
            changes,
            left.into_iter().map(left_alone).collect(),
        )
    })
}

#[derive(Default)]
struct DeployOutcome<'a> {
    applied: Vec<Applied>,
    /// The files that are still not as the source has them, by their path in the home.
    unsettled: HashSet<&'a Path>,
    removed: BTreeSet<PathBuf>,
}

/// Makes the `wanted` changes, stage by stage. A dry run has no `transaction`.
fn carry_out<'a>(
    files: &Files,
    comparison: &Comparison,
    tree: &Tree,
    wanted: &'a [&'a Difference],

    changes: &mut Changes,
    mut transaction: Option<&mut Transaction<'_>>,
) -> DeployOutcome<'a> {
    let mut planner = DeployPlanner::new(files, comparison, tree);
    let unsettled = wanted.iter().map(|found| found.relative.as_path()).collect();
    let mut outcome = DeployOutcome { unsettled, ..DeployOutcome::default() };
    for stage in staged(wanted, comparison).chunk_by(|a, b| a.0 == b.0) {
        // New settings could name a script that did not arrive, and the old ones an orphan.
        if stage[0].0 >= WriteOrder::Settings && changes.errors.len() > comparison.errors.len() {
            break;
        }
        let (mut plan, mut owners) = (Vec::new(), Vec::<&[&Difference]>::new());
        for &(_, same_file) in stage {
            let relative = same_file[0].relative.as_path();
            match planner.plan(same_file[0]) {
                Ok(planned) if planned.is_empty() => drop(outcome.unsettled.remove(relative)),
                Ok(planned) => {
                    owners.extend(planned.iter().map(|_| same_file));
                    plan.extend(planned);
                }
                Err(error) => changes.fail(format!("{error:#}")),
            }
        }
        let made = changes.make(transaction.as_deref_mut(), &plan);
        for ((change, same_file), is_made) in plan.iter().zip(owners).zip(made) {
            let Some(changed) = Changed::of(change).filter(|_| is_made) else { continue };
            outcome.unsettled.remove(same_file[0].relative.as_path());
            outcome.removed.extend((changed.action == Action::Remove).then(|| change.path.clone()));
            outcome.applied.push(Applied::of(changed, same_file, comparison));
        }
    }
    outcome
}

/// Each file's differences, by stage.
fn staged<'a>(
    wanted: &'a [&'a Difference],
    comparison: &Comparison,
) -> Vec<(WriteOrder, &'a [&'a Difference])> {
    let arriving = wanted
        .iter()
        .map(|found| found.relative.as_path())
        .filter(|relative| comparison.source_of(relative).is_some());
    let arriving = PathSet::of(arriving);
    let stage = |relative: &Path| match comparison.source_of(relative) {
        Some(_) if relative == Path::new(SETTINGS) => WriteOrder::Settings,
        Some(_) => WriteOrder::Files,
        None if arriving.has_folder(relative)
            || relative.ancestors().any(|above| arriving.has_file(above)) =>
        {
            WriteOrder::Obstacles
        }
        None => WriteOrder::Orphans,
    };
    let mut staged: Vec<_> = wanted
        .chunk_by(|a, b| a.relative == b.relative)
        .map(|same| (stage(&same[0].relative), same))
        .collect();
    staged.sort_by_key(|(stage, _)| *stage);
    staged
}
