//! Machines against the items in which any of them differs from this one.

use crate::engines::fleet::LastingFault;
use crate::engines::fleet::inventory::Weight;
use crate::model::shell::ShellLine;
use crate::model::text::both_ends;
use crate::model::text::joined;
use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::survey::{Compared, Survey};
use crate::adapters::Section;
use crate::engines::fleet::Row;
use crate::engines::fleet::diff::{Aspect, Behavior, Contrast, FleetDiff};
use crate::model::section::BuiltIn;
use crate::model::time::span;
use crate::render::host::short_commit;
use crate::render::page::{Page, SafeLine, Tone};

/// With more machines than this, those that are alike share a column.
const MOST_APART: usize = 12;
const MOST_COLUMNS: usize = 24;
/// More odd machines of one column are named below the table.
const MOST_IN_HEADING: usize = 4;
const MOST_ITEMS: usize = 60;
const MOST_REMARKS: usize = 10;

const LONGEST_CELL: usize = 80;
const LONGEST_TEXT: usize = 200;

pub struct Matrix {
    /// The machines beside this one.
    pub others: usize,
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
    /// It is not ok, or unlike most of its row.
    pub is_odd: bool,
}

/// How one item stands on one machine.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Standing<'a> {
    words: Cow<'a, str>,
    behavior: Behavior,
    /// It is that machine's own affair, or another row tells of it. It has no vote and no mark.
    is_exempt: bool,
}

impl<'a> Standing<'a> {
    fn new(words: &'a str, behavior: &Behavior) -> Self {
        Self { words: words.into(), behavior: behavior.clone(), is_exempt: false }
    }

    /// Any other value than the `sound` one is a fault.
    fn of_fact(words: &'a str, sound: Option<&str>) -> Self {
        let fault = sound.filter(|sound| *sound != words).map(|_| words.to_owned());
        Self::new(words, &Behavior { fault, ..Behavior::of_value(words) })
    }

    /// Machines are expected to differ in these, so none is marked for them.
    fn of_allow_rules([lacking, own]: [usize; 2]) -> Self {
        let parts = [
            (own > 0).then(|| format!("{own} more")),
            (lacking > 0).then(|| format!("{lacking} fewer")),
        ];
        let words = Some(joined(parts.into_iter().flatten())).filter(|words| !words.is_empty());
        Self {
            words: words.map_or("as here".into(), Cow::Owned),
            behavior: Behavior::default(),
            is_exempt: false,
        }
    }

    fn is_faulty(&self) -> bool {
        self.behavior.fault.is_some() && !self.is_exempt
    }
}

/// One for each row; `None` where it is not known.
type Values<'a> = Vec<Option<Standing<'a>>>;

/// Machines that have the same values.
struct Alike<'a> {
    /// `None` is this machine.
    members: Vec<Option<&'a Row>>,
    values: Values<'a>,
}

impl<'a> Alike<'a> {
    fn names(&self, own_name: &'a str) -> impl Iterator<Item = &'a str> {
        self.members.iter().map(move |row| row.map_or(own_name, |row| row.machine.as_str()))
    }
}

const COMMIT_ROW: usize = 2;

/// The rows before the items, each with the one value that is sound, if there is one.
const FACTS: [(&str, Option<&str>); 3] =
    [("snapshot", Some("fresh")), ("bob doctor", Some("ok")), ("dotfiles commit", None)];

impl Matrix {
    /// Fails when the fleet cannot be read.
    pub fn of(page: &Page, survey: &Survey) -> Result<Self, SafeLine> {
        let envelope = &survey.standing.front_door;
        if let Some(cause) = survey.fleet_error() {
            return Err(page.safe(cause));
        }
        let (own_name, others) =
            (envelope.machine.as_str(), Vec::from_iter(survey.other_machines()));
        let contrasts = others.iter().flat_map(|(_, diff)| &diff.differences);
        let mut all = BTreeMap::new();
        for contrast in contrasts {
            let worst = all.entry(key(contrast)).or_insert(contrast);
            *worst = std::cmp::min_by_key(*worst, contrast, |it| it.weight);
        }
        let is_allow_rule = |item: &&Contrast| item.weight == Weight::AllowRule;
        let is_folded = all.values().copied().filter(is_allow_rule).count() > Weight::MOST_UNFOLDED;
        all.retain(|_, item| !is_folded || !is_allow_rule(item));
        let mut items: Vec<_> = all.values().copied().collect();
        items.sort_by_key(|item| (item.weight, item.kind, &item.name));
        items.truncate(MOST_ITEMS);

        let host = envelope.sections.iter().find(|section| section.is(BuiltIn::Host));
        let host = host.map(|Section { verdict, .. }| verdict.into());
        let Compared { own_commit, .. } = &survey.compared;
        let own = facts([Some("fresh"), host, own_commit.as_deref().map(short_commit)])
            .chain(items.iter().map(|item| Some(Standing::new(&item.here, &item.conducts[0]))))
            .chain([is_folded.then(|| Standing::of_allow_rules([0, 0]))]);
        let machines = others.iter().map(|(row, diff)| {
            let is_known = is_folded && (diff.error.is_none() || !diff.differences.is_empty());
            let mut values = values(row, diff, &items);
            values.push(is_known.then(|| Standing::of_allow_rules(diff.own_allow_rules())));
            (Some(*row), values)
        });
        let mut groups = grouped([(None, own.collect())].into_iter().chain(machines).collect());
        let usual: Vec<_> =
            (0..=FACTS.len() + items.len()).map(|row| usual(&groups, row)).collect();
        let is_odd = |index: usize, it: &Standing<'_>| {
            it.is_faulty() || !it.is_exempt && usual[index].as_ref() != Some(&it.behavior)
        };
        // The faulty and then the odd ones come next to this machine, where a narrow window shows them.
        let oddity = |Alike { values, .. }: &Alike<'_>| {
            let known =
                || values.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)));
            // Rows stand in the order of harm, and a mere commit comes after them all.
            let odd = known().filter(|(at, it)| is_odd(*at, it));
            let worst = odd.map(|(at, _)| if at == COMMIT_ROW { values.len() } else { at }).min();
            (known().filter(|(_, it)| it.is_faulty()).count(), worst.map(Reverse))
        };
        groups[1..].sort_by_cached_key(|group| Reverse((oddity(group), group.members.len())));
        let is_odd_group = |group: &Alike<'_>| oddity(group).1.is_some();
        let shown = &groups[..groups.len().min(MOST_COLUMNS)];

        let text = |text: &str, most| page.safe(both_ends(text, most / 2)).text();
        let row = |(index, name): (usize, &str)| {
            let standings: Vec<_> =
                shown.iter().map(|group| group.values[index].as_ref()).collect();
            let cell = |standing: &Option<&Standing<'_>>| {
                let words = standing.map(|it| in_words(it, &standings));
                MatrixCell {
                    text: text(words.as_deref().unwrap_or("?"), LONGEST_CELL),
                    whole: text(words.as_deref().unwrap_or("not known"), LONGEST_TEXT),
                    is_odd: standing.is_some_and(|it| is_odd(index, it)),
                }
            };
            standings.iter().any(Option::is_some).then(|| MatrixRow {
                name: text(name, LONGEST_TEXT),
                cells: standings.iter().map(cell).collect(),
            })
        };
        let names = FACTS
            .map(|(name, _)| name)
            .into_iter()
            .chain(items.iter().map(|it| &*it.name))
            .chain(["allow rules"]);
        let causes = others.iter().filter_map(|(_, diff)| diff.error.as_ref()).take(MOST_REMARKS);
        let mut remarks: Vec<_> = causes.map(|cause| Tone::Warn.text("? ").plain(cause)).collect();
        for group in
            shown.iter().filter(|it| is_odd_group(it) && it.members.len() > MOST_IN_HEADING)
        {
            let names: Vec<_> = group.names(own_name).collect();
            remarks.push(format!("Like {}: {}", names[0], names[1..].join(", ")).into());
        }
        let hidden = groups[shown.len()..].iter().filter(|it| is_odd_group(it));
        let hidden = joined(hidden.flat_map(|group| group.names(own_name)));
        remarks.extend((!hidden.is_empty()).then(|| format!("These differ too: {hidden}").into()));
        if items.iter().any(|item| item.is_unnamed) {
            let command = ShellLine::new("bob fleet rules");
            remarks.push(format!("For a rule that is named by its digest, run {command} on a machine that has it.").into());
        }
        Ok(Self {
            others: others.len(),
            columns: shown
                .iter()
                .map(|group| column(group, own_name, is_odd_group(group)))
                .collect(),
            items: names.enumerate().filter_map(row).collect(),
            machines_left_out: groups[shown.len()..].iter().map(|group| group.members.len()).sum(),
            items_left_out: all.len() - items.len(),
            remarks: remarks.into_iter().map(|remark| page.safe(remark)).collect(),
        })
    }
}

fn key(contrast: &Contrast) -> (Aspect, &str) {
    (contrast.kind, &contrast.subject)
}

fn facts(values: [Option<&str>; 3]) -> impl Iterator<Item = Option<Standing<'_>>> {
    values.into_iter().zip(FACTS).map(|(value, (_, sound))| Some(Standing::of_fact(value?, sound)))
}

/// Where a whole comparison finds no contrast, an item stands as it does here.
fn values<'a>(row: &'a Row, diff: &'a FleetDiff, items: &[&'a Contrast]) -> Values<'a> {
    let counted = diff.differences.iter().map(|one| (key(one), (one, false)));
    let named: BTreeMap<_, _> =
        counted.chain(diff.exempt.iter().map(|one| (key(one), (one, true)))).collect();
    let of_item = |item: &&'a Contrast| match named.get(&key(item)) {
        Some(&(its, is_exempt)) => {
            Some(Standing { is_exempt, ..Standing::new(&its.there, &its.conducts[1]) })
        }
        None if item.kind == Aspect::Version => {
            Some(Standing::of_fact(row.summary.tools.claude.as_deref()?, None))
        }
        None => diff.error.is_none().then(|| Standing {
            is_exempt: item.settings_key.as_ref().is_some_and(|key| diff.local_keys.contains(key)),
            ..Standing::new(&item.here, &item.conducts[0])
        }),
    };
    let summary = &row.summary;
    let commit = summary.source.commit.as_deref().map(short_commit);
    let state = if row.obstacle == Some(LastingFault::Clock) {
        "dated in the future"
    } else {
        row.state.into()
    };
    facts([Some(state), summary.host.verdict.map(Into::into), commit])
        .chain(items.iter().map(of_item))
        .collect()
}

/// Values that differ, and have the same words, are numbered.
fn in_words(standing: &Standing<'_>, row: &[Option<&Standing<'_>>]) -> String {
    let mut variants = Vec::new();
    for other in row.iter().flatten().filter(|other| other.words == standing.words) {
        if !variants.contains(&&other.behavior) {
            variants.push(&other.behavior);
        }
    }
    let is_vague = variants.len() > 1 && standing.behavior.fault.is_none();
    let place = variants.iter().position(|it| **it == standing.behavior).filter(|_| is_vague);
    let number = place.map(|place| format!(" #{}", place + 1)).unwrap_or_default();
    let remark = if standing.is_exempt { " (not compared)" } else { "" };
    format!("{}{number}{remark}", standing.words)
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

/// What most machines have, of those on which it works. In a tie it is that of the earliest column.
fn usual(groups: &[Alike<'_>], index: usize) -> Option<Behavior> {
    let voters = || {
        let known =
            groups.iter().filter_map(|it| Some((it.values[index].as_ref()?, it.members.len())));
        known.filter(|(standing, _)| !standing.is_exempt && !standing.is_faulty())
    };
    let mut votes = HashMap::<_, usize>::new();
    voters()
        .for_each(|(standing, machines)| *votes.entry(&standing.behavior).or_default() += machines);
    voters().map(|(standing, _)| &standing.behavior).min_by_key(|it| Reverse(votes[it])).cloned()
}

fn column(group: &Alike<'_>, own_name: &str, is_odd: bool) -> MatrixColumn {
    let mut names = group.names(own_name);
    let name = names.next().unwrap_or_default().to_owned();
    let remark = match group.members[..] {
        [None] => "here".to_owned(),
        [Some(row)] if row.obstacle == Some(LastingFault::Clock) => "check its clock".to_owned(),
        [Some(row)] => row.age_seconds.map(|age| format!("{} ago", span(age))).unwrap_or_default(),
        _ if is_odd && group.members.len() <= MOST_IN_HEADING => format!("and {}", joined(names)),
        _ => format!("and {} more", names.count()),
    };
    MatrixColumn { name, remark }
}
