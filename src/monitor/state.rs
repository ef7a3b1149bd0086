//! What the ledger says is so now, and what a new observation adds to that.

use std::collections::{BTreeMap, BTreeSet};

use super::clipped::Name;
use super::event::{Entry, Event, PlacedEvent, Subject, Topic, is_at_risk};
use super::observe::Observation;
use crate::model::time::Stamp;

/// How long a run must have been at risk before that notifies.
const RISK_FLOOR_SECONDS: i64 = 60;

/// Only what still holds is kept, so its size does not follow the ledger's.
#[derive(Debug, Default)]
pub struct State(BTreeMap<Subject, Episode>);

#[derive(Debug)]
struct Episode {
    latest: Event,
    since: Stamp,
    has_notified: bool,
}

impl State {
    pub fn apply(&mut self, Entry { at, change, .. }: Entry) {
        let Some(subject) = change.subject() else { return };
        match change.event {
            Event::Notified(_) => {
                self.0.entry(subject).and_modify(|episode| episode.has_notified = true);
            }
            latest if latest.ending().is_some() => {
                let has_notified = self.0.get(&subject).is_some_and(|known| known.has_notified);
                self.0.insert(subject, Episode { latest, since: at, has_notified });
            }
            _ => drop(self.0.remove(&subject)),
        }
    }

    pub fn projects(&self) -> BTreeSet<&Name> {
        self.0.keys().filter_map(|subject| subject.project.as_ref()).collect()
    }

    /// The events that bring the ledger up to `observation`: what ended, then what is new. Should
    /// only the first few be recorded, the next round finds the rest.
    pub fn changes(&self, observation: &Observation, now: Stamp) -> Vec<PlacedEvent> {
        let (unread, mut ended): (Vec<_>, Vec<_>) = (self.0.iter())
            .filter(|(subject, _)| !observation.seen.contains_key(subject))
            .partition(|(subject, _)| observation.could_not_read(subject));
        // Losing sight of the run or of the fault does not end the risk.
        let may_hold = unread.iter().map(|(_, episode)| &episode.latest);
        if is_at_risk(!observation.sessions.is_empty(), may_hold.chain(observation.seen.values())) {
            ended.retain(|(subject, _)| subject.topic != Topic::Risk);
        }
        let is_news = |(subject, event): &(&Subject, &Event)| {
            self.0.get(subject).is_none_or(|known| {
                // After the clock is set back, the floor counts from the new time.
                let starts_again = subject.topic == Topic::Risk && known.since.is_ahead_of(now);
                starts_again || !event.repeats(&known.latest)
            })
        };
        let news = observation.seen.iter().filter(is_news);
        (ended.into_iter())
            .filter_map(|(subject, episode)| Some(change(subject, episode.latest.ending()?)))
            .chain(news.map(|(subject, event)| change(subject, event.clone())))
            .collect()
    }

    /// The recorded events, confirmed by `observation`, whose notification is still owed.
    pub fn due(&self, observation: &Observation, now: Stamp) -> Vec<PlacedEvent> {
        let is_due = |(subject, episode): &(&Subject, &Episode)| {
            let has_lasted = subject.topic != Topic::Risk
                || now.seconds_since(episode.since) >= RISK_FLOOR_SECONDS;
            !episode.has_notified
                && has_lasted
                && episode.latest.occasion().is_some()
                && observation.seen.contains_key(subject)
        };
        let due = self.0.iter().filter(is_due);
        due.map(|(subject, episode)| change(subject, episode.latest.clone())).collect()
    }
}

fn change(subject: &Subject, event: Event) -> PlacedEvent {
    PlacedEvent { event, project: subject.project.clone() }
}
