//! The gates on what an artifact says: its sections, front matter, boxes and boundaries.

use std::rc::Rc;

use super::{GateResult, WorkItem, unless_removed};
use crate::engines::work_items::artifacts::{Artifact, Slot};
use crate::engines::work_items::graph::GraphNode;
use crate::engines::work_items::hook::{Boundaries, Validate};
use crate::engines::work_items::markdown::{Markdown, SectionState};
use crate::engines::work_items::values::as_text;
use crate::model::text::{count, shortened};

/// `validate-artifacts`.
pub fn artifacts(options: &Validate, node: &GraphNode, item: &WorkItem<'_>) -> GateResult {
    if !options.only_when_skipped.iter().all(|slot| item.excuses(slot) && item.lacks(slot)) {
        return GateResult::Pass;
    }
    let own = if node.produces.is_empty() { &options.validates } else { &node.produces };
    let Some(first) = own.first() else {
        let fault = "the graph names no file to check; give this node `produces` or `validates`";
        return GateResult::block_on(Vec::from_iter(
            options.checks_contents().then(|| fault.into()),
        ));
    };
    if node.optional && own.iter().all(|slot| item.lacks(slot)) {
        let Some(outcome) = options.absent_outcome.clone() else { return GateResult::Pass };
        return match &options.gate {
            Some(gate) => unless_removed(first, gate, item, GateResult::PassAs(outcome)),
            None => GateResult::PassAs(outcome),
        };
    }
    let slots = node.produces.iter().chain(&options.validates);
    GateResult::block_on(slots.flat_map(|slot| slot_faults(options, slot, item)).collect())
}

fn slot_faults(options: &Validate, slot: &Slot, item: &WorkItem<'_>) -> Vec<String> {
    let artifacts = &item.artifacts;
    match artifacts.present([slot]).as_slice() {
        [] if item.excuses(slot) => Vec::new(),
        [] => vec![artifacts.about(slot, format_args!("{slot} is missing"))],
        [file] => match file.document() {
            Ok(document) => {
                faults(options, document).iter().map(|fault| file.about(fault)).collect()
            }
            Err(unreadable) => vec![unreadable],
        },
        _ => vec![artifacts.about(slot, format_args!("keep only one of {slot}"))],
    }
}

fn faults(options: &Validate, document: &Markdown) -> Vec<String> {
    let field_fault = |key: &str, wanted: &str, found: &str| match found {
        _ if found == wanted => None,
        "" => Some(format!("front matter needs `{key}: {wanted}`")),
        _ => Some(format!("front matter needs `{key}: {wanted}`, not `{}`", shortened(found, 40))),
    };
    let mut faults = Vec::new();
    if options.locked {
        faults.extend(field_fault("status", "approved", as_text(document.field("status")).trim()));
    }
    for (key, wanted) in &options.front_matter {
        faults.extend(field_fault(key, &as_text(wanted), &as_text(document.field(key))));
    }
    for title in &options.sections {
        match document.section(title) {
            SectionState::Missing => faults.push(format!("section is missing: {title}")),
            SectionState::Empty => faults.push(format!("section is empty: {title}")),
            SectionState::Filled => {}
        }
    }
    if options.wants_ticks()
        && let unticked @ 1.. = document.unticked_boxes()
    {
        faults.push(format!("{} not ticked yet", count(unticked, "task")));
    }
    faults
}

/// `enforces-boundaries-from`.
pub fn boundaries(options: &Boundaries, node: &GraphNode, item: &WorkItem<'_>) -> GateResult {
    let upstream = item.artifacts.present(&options.upstream);
    let Some(slot) = node.produces.first().filter(|_| !upstream.is_empty()) else {
        return GateResult::Pass;
    };
    let own = item.artifacts.present(&node.produces);
    if let Some(unreadable) = upstream.iter().chain(&own).find_map(|file| file.document().err()) {
        return GateResult::Block(vec![unreadable]);
    }
    let unanswered = |marker: &String| {
        let source =
            mentioning(&upstream, marker).filter(|_| mentioning(&own, marker).is_none())?;
        let message = format!("`{marker}` is raised in {source}, and not answered here");
        Some(item.artifacts.about(slot, message))
    };
    GateResult::block_on(options.markers.iter().filter_map(unanswered).collect())
}

/// The name of the first of `files` that has `phrase`.
fn mentioning<'f>(files: &'f [Rc<Artifact>], phrase: &str) -> Option<&'f str> {
    let has_phrase = |file: &&Rc<Artifact>| file.document().is_ok_and(|text| text.mentions(phrase));
    files.iter().find(has_phrase).map(|file| file.name.as_str())
}
