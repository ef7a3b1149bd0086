//! Machines against the items in which any of them differs from this one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::survey::{Compared, Survey};
use crate::adapters::Section;
use crate::engines::fleet::Row;
use crate::engines::fleet::diff::{Aspect, FleetDiff};
use crate::model::section::BuiltIn;
use crate::model::text::shortened;
use crate::model::time::span;
use crate::render::host::short_commit;
use crate::render::page::{Page, SafeLine, Tone};

/// With more machines than this, those that are alike share a column.
const MOST_APART: usize = 12;
const MOST_COLUMNS: usize = 24;
const MOST_ITEMS: usize = 60;
const MOST_REMARKS: usize = 10;

const FEW_COLUMNS: usize = 6;
const LONG_CELL: usize = 70;
const SHORT_CELL: usize = 12;
const LONGEST_TEXT: usize = 200;

pub struct Matrix {
    /// This one included.
    pub machines: usize,
    pub columns: Vec<MatrixColumn>,
    pub items: Vec<MatrixRow>,
    pub machines_left_out: usize,
    pub items_left_out: usize,
    /// Why some cells are not known.
    pub remarks: Vec<SafeLine>,
}

pub struct MatrixColumn {
    pub name: String,
    pub remark: String,
}

pub struct MatrixRow {
    pub name: String,
    pub cells: Vec<MatrixCell>,
}

pub struct MatrixCell {
    pub text: String,
    pub whole: String,
    /// It is known, and unlike most of its row.
    pub is_odd: bool,
}

/// How each item stands on one machine; `None` where that is not known.
type Values<'a> = Vec<Option<&'a str>>;

/// Machines that have the same values.
struct Alike<'a> {
    /// `None` is this machine.
    members: Vec<Option<&'a Row>>,
    values: Values<'a>,
}

/// The rows before the items, each with any value that is never the odd one, however rare.
const FACTS: [(&str, Option<&str>); 3] =
    [("snapshot", Some("fresh")), ("bob doctor", Some("ok")), ("dotfiles commit", None)];

impl Matrix {
    /// Fails when the fleet cannot be read.
    pub fn of(page: &Page, survey: &Survey) -> Result<Self, SafeLine> {
        let envelope = &survey.standing.front_door;
        if let Some(cause) = survey.fleet_error() {
            return Err(page.safe(cause));
        }
        let others: Vec<_> = survey.other_machines().collect();
        let contrasts = others.iter().flat_map(|(_, diff)| &diff.differences);
        let all: BTreeMap<_, _> =
            contrasts.map(|one| ((one.kind, one.name.as_str()), one.here.as_str())).collect();
        let items: Vec<_> = all.iter().take(MOST_ITEMS).map(|(key, here)| (*key, *here)).collect();

        let host = envelope.sections.iter().find(|section| section.is(BuiltIn::Host));
        let host = host.map(|Section { verdict, .. }| verdict.into());
        let Compared { own_commit, .. } = &survey.compared;
        let own = [Some("fresh"), host, own_commit.as_deref().map(short_commit)];
        let own =
            (None, own.into_iter().chain(items.iter().map(|(_, here)| Some(*here))).collect());
        let machines = others.iter().map(|(row, diff)| (Some(*row), values(row, diff, &items)));
        let mut groups = grouped([own].into_iter().chain(machines).collect());
        let sound = FACTS.into_iter().map(|(_, sound)| sound).chain(items.iter().map(|_| None));
        let usual: Vec<_> =
            sound.enumerate().map(|(row, sound)| sound.or_else(|| usual(&groups, row))).collect();
        // The odd ones come next to this machine, where a narrow window shows them.
        groups[1..].sort_by_key(|group| (group.values == usual, Reverse(group.members.len())));
        let shown = &groups[..groups.len().min(MOST_COLUMNS)];

        let text = |text: &str, most| page.safe(shortened(text, most)).text();
        let width = if shown.len() <= FEW_COLUMNS { LONG_CELL } else { SHORT_CELL };
        let row = |(index, name): (usize, &str)| {
            let usual = usual[index]?;
            let cell = |Alike { values, .. }: &Alike<'_>| MatrixCell {
                text: text(values[index].unwrap_or("?"), width),
                whole: text(values[index].unwrap_or("not known"), LONGEST_TEXT),
                is_odd: values[index].is_some_and(|value| value != usual),
            };
            Some(MatrixRow {
                name: text(name, LONGEST_TEXT),
                cells: shown.iter().map(cell).collect(),
            })
        };
        let names =
            FACTS.map(|(name, _)| name).into_iter().chain(items.iter().map(|((_, name), _)| *name));
        let causes = others.iter().filter_map(|(_, diff)| diff.error.as_ref()).take(MOST_REMARKS);
        Ok(Self {
            machines: others.len() + 1,
            columns: shown.iter().map(|group| column(group, envelope.machine.as_str())).collect(),
            items: names.enumerate().filter_map(row).collect(),
            machines_left_out: groups[shown.len()..].iter().map(|group| group.members.len()).sum(),
            items_left_out: all.len() - items.len(),
            remarks: causes.map(|cause| page.safe(Tone::Warn.text("? ").plain(cause))).collect(),
        })
    }
}

/// Where a whole comparison names no difference, an item stands as it does here.
fn values<'a>(
    row: &'a Row,
    diff: &'a FleetDiff,
    items: &[((Aspect, &str), &'a str)],
) -> Values<'a> {
    let named: BTreeMap<_, _> =
        diff.differences.iter().map(|one| ((one.kind, &*one.name), &*one.there)).collect();
    let of_item = |(key, here): &((Aspect, &str), &'a str)| match named.get(key) {
        Some(there) => Some(*there),
        None if key.0 == Aspect::Version => row.summary.tools.claude.as_deref(),
        None => diff.error.is_none().then_some(*here),
    };
    let facts = [
        Some(row.state.into()),
        row.summary.host.verdict.map(Into::into),
        row.summary.source.commit.as_deref().map(short_commit),
    ];
    facts.into_iter().chain(items.iter().map(of_item)).collect()
}

fn grouped<'a>(machines: Vec<(Option<&'a Row>, Values<'a>)>) -> Vec<Alike<'a>> {
    let are_apart = machines.len() <= MOST_APART;
    let mut groups: Vec<Alike<'a>> = Vec::new();
    let mut places = HashMap::new();
    for (machine, values) in machines {
        let place = *places.entry(values.clone()).or_insert(groups.len());
        match groups.get_mut(place).filter(|_| !are_apart) {
            Some(group) => group.members.push(machine),
            None => groups.push(Alike { members: vec![machine], values }),
        }
    }
    groups
}

/// The value that most machines have. In a tie it is that of the earliest column.
fn usual<'a>(groups: &[Alike<'a>], index: usize) -> Option<&'a str> {
    let mut votes = HashMap::<_, usize>::new();
    for group in groups {
        *votes.entry(group.values[index]).or_default() += group.members.len();
    }
    let known = groups.iter().filter_map(|group| group.values[index]);
    known.min_by_key(|value| Reverse(votes[&Some(*value)]))
}

fn column(group: &Alike<'_>, own_name: &str) -> MatrixColumn {
    let first = group.members[0];
    let remark = match (group.members.len() - 1, first) {
        (0, None) => "here".to_owned(),
        (0, Some(row)) => {
            row.age_seconds.map(|age| format!("{} ago", span(age.max(0)))).unwrap_or_default()
        }
        (more, _) => format!("and {more} more"),
    };
    MatrixColumn { name: first.map_or(own_name, |row| row.machine.as_str()).to_owned(), remark }
}
