//! The `bob-fleet-diff/1` document.

use std::collections::BTreeSet;
use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::items::{Aspect, Behavior, Contrast, Exemption, contrasts};
use crate::engines::fleet::LastingFault;
use crate::engines::fleet::inventory::Weight;
use crate::engines::fleet::inventory::{Inventory, Kind};
use crate::engines::fleet::received::{Origin, inventory_in};
use crate::engines::fleet::row::Row;
use crate::engines::fleet::rule_texts::RuleTexts;
use crate::engines::fleet::runners::CLAUDE;
use crate::model::redacted::Redacted;
use crate::model::text::{count, shortened, some_of};
use crate::model::time::Stamp;
use crate::model::verdict::Verdict;
use crate::rules::hooks::start::PROGRAM_MISSING;
use crate::system::config::MachineName;

pub const SCHEMA: &str = "bob-fleet-diff/1";

/// The most that a sentence quotes of another machine's text.
const LONGEST_QUOTED: usize = 200;

/// This machine's side of every comparison.
#[derive(Debug)]
pub struct OwnSetUp {
    pub machine: MachineName,
    pub inventory: Inventory,
    pub claude_version: Option<String>,
    pub commit: Option<String>,
}

/// Where another machine behaves otherwise than this one.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FleetDiff {
    schema: &'static str,
    /// This machine.
    pub here: MachineName,
    pub there: MachineName,
    /// Where the other machine's snapshot came from, and its time.
    pub source: Option<Origin>,
    pub generated_at: Option<Stamp>,
    /// Ok when they behave alike, drift when not, and error when that is not known.
    pub verdict: Verdict,
    /// The most harmful first.
    pub differences: Vec<Contrast>,
    /// What is worth knowing, and is no difference in behaviour.
    pub notes: Vec<String>,
    /// Why there may be more differences.
    pub error: Option<String>,
    /// What differs, and does not count.
    #[serde(skip)]
    pub exempt: Vec<Contrast>,
    /// The other machine's.
    #[serde(skip)]
    pub local_keys: Vec<String>,
}

impl FleetDiff {
    /// `row` must have been read whole.
    pub fn of(own: &OwnSetUp, row: &Row) -> Self {
        let mut diff = Self {
            schema: SCHEMA,
            here: own.machine.clone(),
            there: row.machine.clone(),
            source: row.source,
            generated_at: row.generated_at,
            verdict: Verdict::Error,
            differences: Vec::new(),
            notes: Vec::new(),
            error: None,
            exempt: Vec::new(),
            local_keys: Vec::new(),
        };
        diff.error = diff.compare(own, row).err();
        diff.differences.sort_by_key(|difference| difference.weight);
        if diff.error.is_none() {
            diff.verdict = Verdict::drift_if(!diff.differences.is_empty());
        }
        diff
    }

    /// The digests of the rules that only the other machine has.
    pub fn unnamed_rules(&self) -> impl Iterator<Item = &str> {
        self.differences.iter().filter(|it| it.is_unnamed).map(|it| &*it.subject)
    }

    pub fn name_rules(&mut self, rules: &RuleTexts) {
        let texts: HashMap<_, _> =
            rules.rules.iter().map(|rule| (&rule.digest, &rule.text)).collect();
        for difference in self.differences.iter_mut().filter(|it| it.is_unnamed) {
            let Some(text) = texts.get(&difference.subject) else { continue };
            // The other machine has masked it, but may know fewer kinds of secret.
            difference.name = Redacted::shortened(text, LONGEST_QUOTED).into();
            difference.is_unnamed = false;
        }
    }

    /// How many allow rules only this machine has in effect, and how many only the other.
    pub fn own_allow_rules(&self) -> [usize; 2] {
        let allow = || self.differences.iter().filter(|it| it.weight == Weight::AllowRule);
        let here = allow().filter(|it| it.conducts[0].value.is_some()).count();
        [here, allow().count() - here]
    }

    fn compare(&mut self, own: &OwnSetUp, row: &Row) -> Result<(), String> {
        let machine = &row.machine;
        let Some(snapshot) = &row.snapshot else {
            let cause = row.error.clone();
            let cause = cause.unwrap_or_else(|| "run bob fleet publish there".to_owned());
            return Err(format!("there is no snapshot of {machine}: {cause}"));
        };
        self.notes.extend(row.error.iter().map(|error| format!("{machine}: {error}")));
        self.note_the_rest(own, row);
        let theirs = inventory_in(snapshot, machine)?;
        let undecided = self.compare_items(&own.inventory, &theirs);
        self.compare_versions(own, row);
        self.note_faults(&own.inventory, &theirs, row);
        for (machine, side) in [(&own.machine, &own.inventory), (machine, &theirs)] {
            if let Some(cause) = side.unread.values().next() {
                return Err(format!("not read on {machine}: {}", shortened(cause, LONGEST_QUOTED)));
            }
        }
        if theirs.items.iter().any(|item| item.kind == Kind::Unknown) {
            return Err(format!("{machine} lists items of a kind that is new; upgrade bob here"));
        }
        if theirs.version != own.inventory.version {
            let older = format!(
                "{machine} has an older bob, which leaves out arguments and the values of env"
            );
            if undecided > 0 {
                return Err(format!(
                    "{older}, so {} cannot be compared; upgrade bob there",
                    count(undecided, "item")
                ));
            }
            self.notes.push(older);
        }
        if self.differences.is_empty() && !row.is_fresh() {
            let state = if row.obstacle == Some(LastingFault::Clock) {
                "dated in the future"
            } else {
                "stale"
            };
            return Err(format!("the snapshot of {machine} is {state}, so it may differ by now"));
        }
        Ok(())
    }

    /// The other machine's config is out of the user's sight, so what it leaves out is noted.
    /// Returns how many items differ only by digests that were made in different ways.
    fn compare_items(&mut self, ours: &Inventory, theirs: &Inventory) -> usize {
        let (mut hidden, mut undecided) = (Vec::new(), 0);
        for (contrast, exemption) in contrasts(ours, theirs) {
            if ours.version != theirs.version && contrast.rests_on_digests() {
                undecided += usize::from(exemption.is_none());
                continue;
            }
            if exemption == Some(Exemption::LocalThere) {
                hidden.push(shortened(&contrast.name, 60));
            }
            if exemption.is_some() { &mut self.exempt } else { &mut self.differences }
                .push(contrast);
        }
        if !hidden.is_empty() {
            let (number, names) = (count(hidden.len(), "difference"), some_of(&hidden));
            self.notes.push(format!("local_keys on {} leaves out {number}: {names}", self.there));
        }
        self.local_keys.clone_from(&theirs.local_keys);
        undecided
    }

    fn compare_versions(&mut self, own: &OwnSetUp, row: &Row) {
        match (&own.claude_version, &row.summary.tools.claude) {
            (Some(here), Some(there)) if here != there => self.differences.push(Contrast {
                weight: Weight::Other,
                is_unnamed: false,
                kind: Aspect::Version,
                name: "Claude Code".to_owned(),
                here: here.clone(),
                there: there.clone(),
                subject: String::new(),
                settings_key: None,
                conducts: [here, there].map(|version| Behavior::of_value(version)),
            }),
            (Some(_), None) => {
                self.notes.push(format!("claude gave no version on {}", row.machine))
            }
            (None, Some(_)) => {
                self.notes.push(format!("claude gave no version on {}", own.machine))
            }
            _ => {}
        }
    }

    /// What even a snapshot without an inventory tells.
    fn note_the_rest(&mut self, own: &OwnSetUp, row: &Row) {
        let machine = &row.machine;
        if let Some((ours, theirs)) = own.commit.as_ref().zip(row.summary.source.commit.as_ref())
            && ours != theirs
        {
            let [ours, theirs] = [ours, theirs].map(|id| id.chars().take(7).collect::<String>());
            self.notes.push(format!("the source is at {theirs} on {machine}, and at {ours} here"));
        }
        let findings = BTreeSet::from_iter(&row.summary.host.findings).into_iter();
        let ids: Vec<_> = findings.map(|id| shortened(id, 40)).collect();
        if !ids.is_empty() {
            self.notes.push(format!("bob doctor on {machine} reports {}", some_of(&ids)));
        } else if row.summary.host.verdict == Some(Verdict::Error) {
            self.notes.push(format!("bob doctor on {machine} could not check everything"));
        }
        if row.summary.runners.get(CLAUDE).is_some_and(|claude| claude.signed_in == Some(false)) {
            self.notes.push(format!("claude is signed out on {machine}"));
        }
    }

    fn note_faults(&mut self, ours: &Inventory, theirs: &Inventory, row: &Row) {
        let ours = ours.by_key();
        let lacks_program = theirs.items.iter().any(|item| {
            item.fault.as_ref().is_some_and(|fault| fault.id == PROGRAM_MISSING.id)
                && ours.get(&item.key()).is_none_or(|own| own.fault.is_none())
        });
        if lacks_program {
            let maker = match row.source {
                Some(Origin::Ssh) => "a command over SSH",
                _ => "whatever made its snapshot",
            };
            self.notes.push(format!(
                "PATH on {} is that of {maker}; if a login shell there finds more, run bob fleet publish in it",
                row.machine
            ));
        }
    }
}
