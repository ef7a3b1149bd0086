//! Rituals across the fleet. A project that is checked out on several machines counts once.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

pub use super::reported::RitualCounts;
use super::reported::{ProjectRituals, Reported, ReportedState};
use super::row::Row;
use crate::system::config::MachineName;

/// The fleet's rituals.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RollUp {
    pub projects: usize,
    #[serde(flatten)]
    pub counts: RitualCounts,
    pub overdue_projects: Vec<OverdueProject>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OverdueProject {
    pub name: String,
    pub machine: MachineName,
    pub keys: Vec<String>,
}

/// Of each project's machines, the one that knows most of its history speaks; then the newest.
/// `None` when no machine reports rituals.
pub fn roll_up(rows: &[Row]) -> Option<RollUp> {
    let rank = |(row, checkouts): &(&Row, Vec<&Reported>)| {
        let most_unknown = checkouts.iter().map(|reported| reported.summary.unknown).max();
        (most_unknown, Reverse(row.generated_at))
    };
    let mut speakers = BTreeMap::new();
    for row in rows {
        for (name, checkouts) in by_name(&row.summary.projects) {
            let candidate = (row, checkouts);
            if speakers.get(name).is_none_or(|best| rank(&candidate) < rank(best)) {
                speakers.insert(name, candidate);
            }
        }
    }
    let chosen: Vec<_> = speakers
        .iter()
        .flat_map(|(name, (row, checkouts))| {
            checkouts.iter().map(|reported| (*name, *row, *reported))
        })
        .collect();
    let total = |count: fn(&RitualCounts) -> usize| {
        chosen.iter().map(|(.., reported)| count(&reported.summary)).fold(0, usize::saturating_add)
    };
    let overdue = |&(name, row, reported): &(&str, &Row, &Reported)| {
        let keys = reported
            .rituals
            .iter()
            .filter(|ritual| ritual.state == ReportedState::Overdue)
            .map(|ritual| ritual.key.clone());
        (reported.summary.overdue > 0).then(|| OverdueProject {
            name: name.to_owned(),
            machine: row.machine.clone(),
            keys: keys.collect(),
        })
    };
    (!chosen.is_empty()).then(|| RollUp {
        projects: chosen.len(),
        counts: RitualCounts {
            overdue: total(|counts| counts.overdue),
            due: total(|counts| counts.due),
            upcoming: total(|counts| counts.upcoming),
            unknown: total(|counts| counts.unknown),
        },
        overdue_projects: chosen.iter().filter_map(overdue).collect(),
    })
}

/// One machine's repositories, several of which share a name when one manifest manages them all. A
/// worktree counts only where no main checkout speaks for it.
fn by_name(projects: &[ProjectRituals]) -> BTreeMap<&str, Vec<&Reported>> {
    let mut named: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let is_main = |project: &ProjectRituals| project.worktree == Some(false);
    let (mains, others): (Vec<_>, Vec<_>) = projects.iter().partition(|project| is_main(project));
    for project in mains.into_iter().chain(others) {
        if is_main(project) || !named.contains_key(project.name.as_str()) {
            let Some(reported) = &project.rituals else { continue };
            named.entry(project.name.as_str()).or_default().push(reported);
        }
    }
    named
}
