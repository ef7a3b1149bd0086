//! The newest events as people read them: each round's worst first, and its allow rules as one.

use std::collections::VecDeque;

use strum::VariantArray;

use super::event::{Entry, Event};
use crate::engines::fleet::inventory::{Kind, Weight};

/// An event, and how many more of its kind it stands for.
#[derive(Clone, Debug)]
pub struct Moment {
    pub entry: Entry,
    pub folded: usize,
}

/// Collects a ledger's entries, which come oldest first.
#[derive(Default)]
pub struct Timeline {
    /// Newest first.
    moments: VecDeque<Moment>,
    round: Vec<Entry>,
}

impl Timeline {
    /// Only the newest `limit` moments are kept.
    pub fn push(&mut self, entry: Entry, limit: usize) {
        if self.round.last().is_some_and(|last| last.at != entry.at) {
            self.close_round(limit);
        }
        self.round.push(entry);
    }

    /// Newest first.
    pub fn finish(mut self, limit: usize) -> Vec<Moment> {
        self.close_round(limit);
        self.moments.into()
    }

    fn close_round(&mut self, limit: usize) {
        let mut moments = Vec::new();
        let foldable: [fn(&Event) -> bool; 2] =
            [|it| matches!(it, Event::ItemAdded(_)), |it| matches!(it, Event::ItemRemoved(_))];
        for is_alike in foldable {
            let folds = |it: &Entry| is_alike(&it.change.event) && weight(it) == Weight::AllowRule;
            if self.round.iter().filter(|it| folds(it)).count() > Weight::MOST_UNFOLDED {
                let mut alike: Vec<_> = self.round.extract_if(.., |it| folds(it)).collect();
                moments.extend(alike.pop().map(|entry| Moment { entry, folded: alike.len() }));
            }
        }
        moments.extend(self.round.drain(..).map(|entry| Moment { entry, folded: 0 }));
        moments.sort_by_cached_key(|it| (std::cmp::Reverse(weight(&it.entry)), it.entry.seq));
        moments.into_iter().for_each(|moment| self.moments.push_front(moment));
        self.moments.truncate(limit);
    }
}

fn weight(entry: &Entry) -> Weight {
    let Some(item) = entry.change.event.item() else { return Weight::Problem };
    let kind = Kind::VARIANTS.iter().find(|kind| item.is(**kind));
    kind.map_or(Weight::Other, |kind| Weight::of(*kind, item.name.as_str()))
}
