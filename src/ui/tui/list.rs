//! One tab's list: its entries under their headings, the filter and the selection.

use std::collections::HashMap;
use std::collections::HashSet;
use std::ops::Range;

use super::listing::Listing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListRow {
    /// Stands above the entry with this index.
    Heading(usize),
    Entry(usize),
}

#[derive(Default)]
pub struct List {
    pub listings: Vec<Listing>,
    pub filter: String,
    rows: Vec<ListRow>,
    /// The places in `rows` of those that are entries.
    stops: Vec<usize>,
    /// An index of `stops`.
    cursor: usize,
    /// The first row in sight.
    top: usize,
}

impl List {
    pub fn selected(&self) -> Option<&Listing> {
        let (ListRow::Entry(index) | ListRow::Heading(index)) = self.rows[self.selected_row()?];
        self.listings.get(index)
    }

    pub fn selected_row(&self) -> Option<usize> {
        self.stops.get(self.cursor).copied()
    }

    /// The selection's number, and how many pass the filter.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.selected_row().map(|_| (self.cursor + 1, self.stops.len()))
    }

    pub fn rows(&self) -> &[ListRow] {
        &self.rows
    }

    pub fn move_by(&mut self, steps: isize) {
        let last = self.stops.len().saturating_sub(1);
        self.cursor = self.cursor.saturating_add_signed(steps).min(last);
    }

    /// The selection stays on its entry. If that is gone, it goes to the one in its place.
    pub fn replace(&mut self, listings: Vec<Listing>) {
        self.rearrange(|list| list.listings = listings);
    }

    /// Leaves the groups that are shown now in their order, so that a fix moves nothing else.
    pub fn keep_order_of_groups(&self, listings: &mut [Listing]) {
        let groups = |all: &[Listing]| {
            let mut groups: Vec<_> = all.iter().map(|listing| listing.group.clone()).collect();
            groups.dedup();
            groups
        };
        let (old, new) = (groups(&self.listings), groups(listings));
        let (in_old, in_new): (HashSet<_>, HashSet<_>) =
            (old.iter().collect(), new.iter().collect());
        let mut staying = old.iter().filter(|group| in_new.contains(group));
        let order = new
            .iter()
            .filter_map(|group| if in_old.contains(group) { staying.next() } else { Some(group) });
        let places: HashMap<_, _> = order.zip(0_usize..).collect();
        listings.sort_by_key(|listing| places.get(&listing.group).copied().unwrap_or(usize::MAX));
    }

    pub fn change_filter(&mut self, change: impl FnOnce(&mut String)) {
        self.rearrange(|list| {
            change(&mut list.filter);
            list.cursor = 0;
        });
    }

    fn rearrange(&mut self, change: impl FnOnce(&mut Self)) {
        let selected = self.selected().map(|listing| listing.key.clone());
        change(self);
        let filter = self.filter.to_lowercase();
        let passes = |(_, listing): &(usize, &Listing)| {
            filter.split_whitespace().all(|word| listing.words.contains(word))
        };
        let mut group = "";
        let mut nearest: Option<usize> = None;
        (self.rows, self.stops) = Default::default();
        for (index, listing) in self.listings.iter().enumerate().filter(passes) {
            if std::mem::replace(&mut group, &listing.group) != listing.group {
                self.rows.push(ListRow::Heading(index));
            }
            // Two entries can be alike in all but their line.
            let distance = |stop: usize| stop.abs_diff(self.cursor);
            if Some(&listing.key) == selected.as_ref()
                && nearest.is_none_or(|other| distance(self.stops.len()) < distance(other))
            {
                nearest = Some(self.stops.len());
            }
            self.stops.push(self.rows.len());
            self.rows.push(ListRow::Entry(index));
        }
        self.cursor = nearest.unwrap_or(self.cursor);
        self.move_by(0);
    }

    /// The rows to draw in a pane of this height, scrolled no further than the selection needs.
    pub fn in_sight(&mut self, height: usize) -> Range<usize> {
        let row = self.selected_row().unwrap_or_default();
        self.top = (self.top.min(row.saturating_sub(1)))
            .max((row + 1).saturating_sub(height))
            .min(self.rows.len().saturating_sub(height));
        self.top..self.rows.len().min(self.top + height)
    }
}
