//! `explainer-postdates-spec`: an explainer must describe the spec as it was last committed.

use super::{GateResult, WorkItem};
use crate::engines::work_items::artifacts::Slot;
use crate::engines::work_items::hook::Postdates;
use crate::system::git::in_process::Order;

pub fn run(options: &Postdates, item: &WorkItem<'_>) -> GateResult {
    let artifacts = &item.artifacts;
    let first_present = |slot: &Slot| artifacts.present([slot]).into_iter().next();
    let files: Vec<_> = options.spec.iter().filter_map(first_present).collect();
    let spec: Vec<_> = files.iter().map(|file| file.name.as_str()).collect();
    let Some(record) = options.record.as_ref().filter(|_| !spec.is_empty()) else {
        return GateResult::Pass;
    };
    let explainer: Vec<_> = record.names().collect();
    let fault = match item.checkouts.order(artifacts.folder, &spec, &explainer) {
        Ok(Order::Followed | Order::NoHistory) => return GateResult::Pass,
        Ok(Order::Uncommitted) => {
            "the spec has uncommitted changes; commit them, then the explainer"
        }
        Ok(Order::NotFollowed) => "the spec changed after the explainer; rebuild and commit that",
        Err(unreadable) => return GateResult::unevaluated(unreadable),
    };
    GateResult::Block(vec![artifacts.about(record, fault)])
}
