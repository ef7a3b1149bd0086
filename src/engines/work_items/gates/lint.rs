//! `lint-artifacts`: Mermaid diagrams that would not render, and lines that are too long.

use super::{GateResult, WorkItem};
use crate::engines::work_items::graph::GraphNode;
use crate::engines::work_items::hook::Lint;
use crate::engines::work_items::markdown::Markdown;

const DIAGRAM_TYPES: [&str; 15] = [
    "flowchart",
    "graph",
    "sequenceDiagram",
    "stateDiagram",
    "classDiagram",
    "erDiagram",
    "journey",
    "gantt",
    "pie",
    "mindmap",
    "timeline",
    "gitGraph",
    "quadrantChart",
    "C4Context",
    "block-beta",
];

pub fn run(options: &Lint, node: &GraphNode, item: &WorkItem<'_>) -> GateResult {
    let mut found = Vec::new();
    for file in item.artifacts.present(&node.produces) {
        match file.document() {
            Ok(document) => found.extend(faults(options, document).iter().map(|f| file.about(f))),
            Err(unreadable) => found.push(unreadable),
        }
    }
    GateResult::block_on(found)
}

fn faults(options: &Lint, document: &Markdown) -> Vec<String> {
    let mut faults = Vec::new();
    if options.diagrams {
        for (number, lines) in (1_usize..).zip(document.diagrams()) {
            faults.extend(diagram_faults(&lines).map(|fault| format!("diagram {number} {fault}")));
        }
    }
    if let most @ 1.. = options.max_line_length {
        // A line without a space, such as a URL, cannot be broken.
        let is_long = |line: &str| line.chars().count() > most && line.trim().contains(' ');
        let long = document.prose().filter(|(_, line)| is_long(line));
        faults.extend(long.map(|(number, _)| format!("line {number} is over {most} characters")));
    }
    faults
}

fn diagram_faults(lines: &[&str]) -> impl Iterator<Item = &'static str> {
    let opening = match lines.iter().find(|line| !line.is_empty()) {
        None => Some("is empty"),
        Some(first) if DIAGRAM_TYPES.iter().any(|kind| first.starts_with(kind)) => None,
        Some(_) => Some("does not start with a type such as `flowchart`"),
    };
    let has_backtick = lines.iter().any(|line| has_backtick_in_label(line));
    opening.into_iter().chain(has_backtick.then_some("has a backtick in a label"))
}

/// A label is the text from `["` to the next quote.
fn has_backtick_in_label(line: &str) -> bool {
    let mut pieces = line.split('"').zip(line.split('"').skip(1));
    pieces.any(|(before, label)| before.trim_end().ends_with('[') && label.contains('`'))
}
