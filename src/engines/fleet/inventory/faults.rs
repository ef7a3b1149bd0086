//! Gives each problem to the item that it is about.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::digest::portable_path;
use super::model::{Fault, Item};
use crate::diagnostic::{Diagnostic, Family, Impact, Location};
use crate::rules::hooks::start::PROGRAM_MISSING;
use crate::system::context::Context;

pub struct Faults<'a> {
    context: &'a Context,
    /// Worst first at each place.
    by_place: BTreeMap<Option<Location>, Vec<&'a Diagnostic>>,
    claimed: HashSet<Location>,
}

impl<'a> Faults<'a> {
    pub fn new(context: &'a Context, diagnostics: &'a [Diagnostic]) -> Self {
        // A server that cannot start is only a note, since a project may bring its program.
        let keeps_from_working = |diagnostic: &&Diagnostic| {
            diagnostic.is_drift()
                || diagnostic.impact != Impact::Advice
                    && matches!(diagnostic.rule.family, Family::Mcp | Family::Plugins)
        };
        let mut by_place = BTreeMap::<_, Vec<_>>::new();
        for diagnostic in diagnostics.iter().filter(keeps_from_working) {
            let whole_file = (diagnostic.path())
                .filter(|_| diagnostic.rule.family == Family::Extensions)
                .map(Location::of_file);
            by_place
                .entry(whole_file.or(diagnostic.location.clone()))
                .or_default()
                .push(diagnostic);
        }
        by_place.values_mut().for_each(|found| found.sort_by_key(|diagnostic| diagnostic.impact));
        Self { context, by_place, claimed: HashSet::new() }
    }

    /// `item`, with the worst problem at any of its places.
    pub fn claim(&mut self, item: Item, places: Vec<Location>) -> Item {
        let worst_at = |place: Location| {
            let worst = *self.by_place.get(&Some(place.clone()))?.first()?;
            self.claimed.insert(place);
            Some(worst)
        };
        let worst = places.into_iter().filter_map(worst_at).min_by_key(|found| found.impact);
        Item { fault: worst.map(|worst| self.fault(worst)), ..item }
    }

    /// The drift that no item has claimed.
    pub fn rest(&self) -> Vec<Fault> {
        let preferences = self.context.preferences();
        let unclaimed = (self.by_place.iter())
            .filter(|(place, _)| place.as_ref().is_none_or(|place| !self.claimed.contains(place)))
            .flat_map(|(_, found)| found)
            .filter(|diagnostic| preferences.counts_as_drift(diagnostic));
        let about_its_file = |diagnostic: &&Diagnostic| {
            let fault = self.fault(diagnostic);
            let file = || diagnostic.path().map(|path| portable_path(self.context, path));
            Fault { subject: fault.subject.or_else(file), ..fault }
        };
        unclaimed.map(about_its_file).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn fault(&self, diagnostic: &Diagnostic) -> Fault {
        let subject = match diagnostic.cause() {
            Some(program) if *diagnostic.rule == PROGRAM_MISSING => Some(program.as_ref()),
            _ => diagnostic.subject.as_deref(),
        };
        Fault {
            id: diagnostic.rule.id.to_owned(),
            impact: diagnostic.impact.to_string(),
            subject: subject.map(|subject| portable_path(self.context, subject)),
        }
    }
}
