//! The monitor: it records what changes in a hash-chained ledger, and notifies of the little that
//! cannot wait. All that it remembers is rebuilt from that ledger, but for the last inventory.

mod baseline;
mod clipped;
pub mod event;
pub mod ledger;
mod losses;
mod notify;
mod observe;
mod state;
pub mod timeline;

use anyhow::Result;

use self::baseline::Baseline;
pub use self::clipped::Name;
use self::event::{Entry, Event, PlacedEvent};
use self::ledger::Writer;
pub use self::losses::lost_protections;
use self::observe::Observation;
pub use self::observe::gate_holder;
use self::state::State;
use crate::engines::fleet::inventory;
use crate::project::{Invocation, Machine};
use crate::system::context::Context;
use crate::system::process::RunError;

/// The ledger's one writer, and what the ledger says is so.
pub struct Monitor {
    writer: Writer,
    state: State,
    baseline: Baseline,
}

/// What one round did.
#[derive(Debug, Default)]
pub struct Round {
    pub recorded: Vec<Entry>,
    /// Why notifications are left for the next round.
    pub undelivered: Vec<RunError>,
}

impl Monitor {
    /// Fails when another monitor is running, or when the ledger does not verify.
    pub fn start(context: &Context) -> Result<Self> {
        let (mut state, mut baseline) = (State::default(), Baseline::load(context)?);
        let writer = Writer::open(context, |entry| {
            baseline.catch_up(&entry);
            state.apply(entry);
        })?;
        Ok(Self { writer, state, baseline })
    }

    /// Grades, records and notifies. Fails only when it cannot record.
    pub fn round(&mut self, machine: &Machine<'_>) -> Result<Round> {
        let context = machine.context;
        let mut round = Round::default();
        let observation = Observation::of(machine, &self.state.projects());
        let inventory = inventory::take(machine, Invocation::Unattended);
        // A round whose children were just killed says nothing true.
        if context.supervisor.is_interrupted() {
            return Ok(round);
        }
        let (mut changes, baseline) = self.baseline.advanced_to(&inventory, self.writer.seq());
        changes.extend(self.state.changes(&observation, context.now));
        self.record(context, changes, &mut round)?;
        if baseline != self.baseline {
            baseline.save(context)?;
            self.baseline = baseline;
        }
        let mut due = self.state.due(&observation, context.now);
        due.retain(|it| {
            context.declares_other_machines() || !matches!(it.event, Event::MachineSeen { .. })
        });
        for occasion in due {
            match notify::deliver(context, &occasion, &observation) {
                Ok(()) => {
                    let PlacedEvent { project, event } = occasion;
                    let sent = event.occasion().map(Event::Notified);
                    let sent = sent.map(|event| PlacedEvent { project, event });
                    self.record(context, Vec::from_iter(sent), &mut round)?;
                }
                Err(_) if context.supervisor.is_interrupted() => break,
                Err(error @ RunError::Failed { .. }) => round.undelivered.push(error),
                // A notifier that is missing or hangs would do the same for the rest.
                Err(error) => {
                    round.undelivered.push(error);
                    break;
                }
            }
        }
        Ok(round)
    }

    fn record(
        &mut self,
        context: &Context,
        changes: Vec<PlacedEvent>,
        round: &mut Round,
    ) -> Result<()> {
        for entry in self.writer.append(context, changes)? {
            round.recorded.push(entry.clone());
            self.state.apply(entry);
        }
        Ok(())
    }
}
