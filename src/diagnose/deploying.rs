//! The home against its source, with each change held back that a deploy must not make. `doctor`,
//! `diff` and `deploy` all start from this, so none offers what another refuses.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::proof::{Proof, chosen, sift};
use crate::claude::facts::files::SETTINGS;
use crate::dotfiles::drift::{self, Change, Comparison, Difference, Hold};
use crate::dotfiles::merge::{Delta, Merge, SettingsMerge, Version};
use crate::dotfiles::plan::DeployPlanner;
use crate::dotfiles::source::{Source, Tree};
use crate::model::change::FileChange;
use crate::project::Machine;

pub fn compare(
    machine: &Machine<'_>,
    source: &Source,
    tree: &Tree,
    in_flight_base: Option<&str>,
) -> Comparison {
    let mut comparison = drift::compare(&machine.home, source, tree, in_flight_base);
    hold_harmful(machine, tree, &mut comparison);
    comparison
}

/// What is deployed or left out as one.
#[derive(Clone, Copy)]
enum Part<'a> {
    File(&'a Difference),
    Setting(&'a Delta),
}

pub fn hold_harmful(machine: &Machine<'_>, tree: &Tree, comparison: &mut Comparison) {
    let whole = plan(machine, tree, comparison, parts(comparison).iter());
    if whole.is_empty() {
        return;
    }
    let proof = Proof::for_plan(machine, &whole);
    if proof.harms_of(&whole).is_empty() {
        return;
    }
    comparison.take_missing_settings_apart(&machine.context.files);
    let parts = parts(comparison);
    let harms = sift(parts.len(), |made| {
        proof.harms_of(&plan(machine, tree, comparison, chosen(&parts, made)))
    });
    let (mut of_files, mut of_settings) = (HashMap::<PathBuf, _>::new(), Vec::new());
    for (part, harm) in parts.iter().zip(harms).filter_map(|(part, harm)| Some((part, harm?))) {
        match part {
            Part::File(found) => {
                drop(of_files.insert(found.relative.clone(), String::from(harm.as_consequence())))
            }
            Part::Setting(delta) => of_settings.push((*delta, String::from(harm.as_consequence()))),
        }
    }
    let of_settings = comparison.settings().map(|settings| with_dependents(settings, &of_settings));
    for found in comparison.differences.iter_mut().filter(|found| found.is_deployable()) {
        found.hold = of_files.get(&found.relative).cloned().map(Hold::Harmful);
    }
    if let Some(harms) = of_settings.filter(|harms| harms.iter().any(Option::is_some)) {
        comparison.change_settings(|settings| {
            settings.deltas.iter_mut().zip(harms).for_each(|(delta, harm)| delta.harm = harm);
        });
    }
}

/// For each delta, why it is held: for its own harm, or along with another.
fn with_dependents(settings: &SettingsMerge, refused: &[(&Delta, String)]) -> Vec<Option<String>> {
    let is_left =
        settings.with_dependents(Version::Source, refused.iter().map(|(delta, _)| *delta));
    let harm = |delta: &Delta| {
        let own = refused.iter().find(|(other, _)| other.address == delta.address);
        let (_, harm) =
            own.or_else(|| refused.iter().find(|(other, _)| other.key() == delta.key()))?;
        Some(harm.clone())
    };
    settings
        .deltas
        .iter()
        .map(|it| if it.is_incoming() && is_left(it) { harm(it) } else { None })
        .collect()
}

/// In the order in which they are written, so that a hook is left out before its script is.
fn parts(comparison: &Comparison) -> Vec<Part<'_>> {
    let mut deployable: Vec<_> =
        comparison.differences.iter().filter(|it| it.is_deployable()).collect();
    deployable.dedup_by_key(|found| &found.relative);
    deployable.sort_by_key(|found| {
        (comparison.source_of(&found.relative).is_none(), found.relative == Path::new(SETTINGS))
    });
    let mut parts = Vec::new();
    for found in deployable {
        match comparison.merges.get(&found.relative).and_then(Merge::settings) {
            Some(settings) if found.change != Change::Unlinked => {
                parts.extend(
                    settings.deltas.iter().filter(|it| it.is_incoming()).map(Part::Setting),
                );
            }
            _ => parts.push(Part::File(found)),
        }
    }
    parts
}

/// What cannot be planned is the deploy's to report.
fn plan<'a>(
    machine: &Machine<'_>,
    tree: &Tree,
    comparison: &Comparison,
    parts: impl Iterator<Item = &'a Part<'a>>,
) -> Vec<FileChange> {
    let mut planner = DeployPlanner::new(&machine.context.files, comparison, tree);
    let (mut changes, mut taken) = (Vec::new(), HashSet::new());
    for part in parts {
        match part {
            Part::File(found) => changes.extend(planner.plan(found).unwrap_or_default()),
            Part::Setting(delta) => drop(taken.insert(&delta.address)),
        }
    }
    if let Some(settings) = comparison.settings().filter(|_| !taken.is_empty()) {
        let left =
            settings.deltas.iter().filter(|it| it.is_incoming() && !taken.contains(&it.address));
        let is_left = settings.with_dependents(Version::Source, left);
        changes.extend(planner.update(Path::new(SETTINGS), &is_left).ok());
    }
    changes
}
