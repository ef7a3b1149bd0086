//! All that one check finds.

use std::path::Path;
use std::sync::Arc;

use crate::engines::fleet::Row;
use crate::engines::fleet::diff::FleetDiff;
use crate::envelope::Concern;
use crate::envelope::Envelope;
use crate::model::section::BuiltIn;
use crate::monitor::event::Entry;
use crate::monitor::ledger;
use crate::monitor::timeline::{Moment, Timeline};
use crate::project::Machine;
use crate::scopes::fleet;
use crate::scopes::standing::WholeMachine;

/// `bob events` has the rest.
const MOST_EVENTS: usize = 500;

pub struct Survey {
    pub standing: WholeMachine,
    pub concerns: Vec<Concern>,
    pub compared: Compared,
    pub history: Arc<RecentEvents>,
}

/// This machine against the stored snapshot of each other one.
#[derive(Default)]
pub struct Compared {
    pub own_commit: Option<String>,
    diffs: Vec<Arc<FleetDiff>>,
}

impl Compared {
    pub fn of(machine: &Machine<'_>, front_door: &Envelope) -> Self {
        if others(front_door).next().is_none() {
            return Self::default();
        }
        let own = fleet::own_set_up(machine);
        let diffs = others(front_door).map(|row| FleetDiff::of(&own, row).into()).collect();
        Self { own_commit: own.commit, diffs }
    }
}

impl Survey {
    pub fn other_machines(&self) -> impl Iterator<Item = (&Row, &Arc<FleetDiff>)> {
        others(&self.standing.front_door).zip(&self.compared.diffs)
    }

    pub fn fleet_error(&self) -> Option<&str> {
        let mut sections = self.standing.front_door.sections.iter();
        sections.find(|section| section.is(BuiltIn::Fleet))?.error.as_deref()
    }
}

fn others(front_door: &Envelope) -> impl Iterator<Item = &Row> {
    front_door.fleet_rows().filter(|row| !row.is_own)
}

/// The newest events first, or why none can be trusted.
pub type RecentEvents = Result<Vec<Moment>, String>;

pub fn history(path: &Path) -> RecentEvents {
    let keep_newest =
        |newest: &mut Timeline, entry: Entry, _: &[u8]| newest.push(entry, MOST_EVENTS);
    let (reading, newest) = ledger::read(path, keep_newest).map_err(|error| error.to_string())?;
    match reading.complaint(path) {
        Some(complaint) => Err(format!("{complaint}. Run bob ledger verify.")),
        None => Ok(newest.finish(MOST_EVENTS)),
    }
}
