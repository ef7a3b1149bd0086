//! Work items for a terminal. Lines are never broken, since scripts read them too.

use serde_json::Value;

use super::page::{Page, Tone};
use crate::adapters::work_items::{
    Archive, Basis, FailOn, NodeReport, Report, StateLocation, Status,
};
use crate::model::text::joined;

/// The lists in an archive's `selections`, and how each is introduced.
const PHASE_LISTS: [(&str, &str); 2] = [("skipped", "skipped"), ("optedIn", "opted in")];
/// The other fields of `selections`.
const CHOICES: [&str; 5] = ["harness", "model", "effort", "surface", "sessionPerPr"];

/// One work item in full.
pub fn one(page: &mut Page, report: &Report) {
    head(page, report);
    if let Some(checkout) = &report.registered_checkout {
        let line = Tone::Plain.text("repo: ").then(Tone::Verbatim, checkout.display());
        page.line(2, line.plain(" (from the session registry)"));
    }
    if let Some(state) = &report.state {
        let line = Tone::Plain.text("state: ").then(Tone::Verbatim, state.state_path.display());
        let remark = remark(report, state).map(|remark| format!(" ({remark})"));
        page.line(2, line.plain(remark.unwrap_or_default()));
    }
    if let Some(archive) = &report.archived {
        ending(page, archive);
    }
    report.findings().for_each(|node| finding(page, node));
    if let ahead @ 1.. = report.unmet_ahead() {
        page.line(2, Tone::Dim.text(format_args!("····   {ahead} node(s) not reached yet")));
    }
}

/// What `bob check --all` prints.
pub fn all(page: &mut Page, reports: &[Report]) {
    summary(page, reports, FailOn::Unmet);
}

/// Each work item with its first finding, and how many do not fail under `mode`.
pub fn summary(page: &mut Page, reports: &[Report], mode: FailOn) {
    for report in reports {
        head(page, report);
        report.findings().take(1).for_each(|node| finding(page, node));
    }
    page.gap();
    let satisfied = reports.iter().filter(|report| !report.fails(mode)).count();
    page.line(0, format_args!("{satisfied}/{} work items satisfied", reports.len()));
}

fn head(page: &mut Page, report: &Report) {
    let name = Tone::Strong.text(&report.work_item).plain(": ");
    let tone = if report.ok { Tone::Good } else { Tone::Warn };
    let line = match (&report.basis, &report.archived) {
        (Basis::Unread(cause), _) => {
            name.then(Tone::Bad, "UNREAD").plain(" — ").then(Tone::Verbatim, cause)
        }
        (_, Some(archive)) => name.then(tone, format_args!("ARCHIVED — {}", archive.outcome)),
        _ => name.then(tone, if report.ok { "ok" } else { "UNMET" }),
    };
    match report.current_node.as_str() {
        "" => page.line(0, line),
        node => page.line(0, line.plain(format_args!(" (at {node})"))),
    }
}

/// Why the position above is not simply what the state file says.
fn remark(report: &Report, state: &StateLocation) -> Option<String> {
    const DERIVED: &str = "position derived from the artifacts";
    let pointer = &state.pointer;
    Some(match report.basis {
        Basis::NotEntered => {
            "not found — the work item has not entered the graph; reporting its start node".into()
        }
        Basis::NoFolder => {
            "not found; its directory does not exist — run from the checkout, or pass --repo".into()
        }
        Basis::Archive => {
            "not found; reporting the terminal record this machine kept when the work item ended"
                .into()
        }
        Basis::Artifacts if !state.state_found => format!("not found; {DERIVED}"),
        Basis::Artifacts if !pointer.is_empty() && *pointer != report.current_node => {
            format!("pointer at {pointer}; {DERIVED}")
        }
        Basis::Artifacts | Basis::Pointer | Basis::Unread(_) => return None,
    })
}

fn finding(page: &mut Page, node: &NodeReport) {
    let tone = if node.status == Status::Block { Tone::Bad } else { Tone::Warn };
    let status = node.status.to_string().to_uppercase();
    page.line(2, tone.text(format_args!("{status:<6} ")).plain(&node.node));
    for message in &node.messages {
        page.line(9, format_args!("· {message}"));
    }
}

fn ending(page: &mut Page, archive: &Archive) {
    let (state, actor) = (or(&archive.state, "closed"), or(&archive.actor, "an unnamed actor"));
    let (at, reason) = (or(&archive.at, "?"), or(&archive.reason, "no reason"));
    page.line(2, format_args!("ended: {state} by {actor} at {at} ({reason})"));
    match &archive.terminal {
        Some(terminal) => terminal_record(page, terminal),
        None => page.line(2, "detail: unavailable — no terminal record was kept when it closed"),
    }
}

fn terminal_record(page: &mut Page, terminal: &Value) {
    let mut row = |label: &str, text: &str| {
        if !text.is_empty() {
            page.line(2, format_args!("{label}: {text}"));
        }
    };
    row("completed", text(&terminal["completedAt"]));
    if let selections @ Value::Object(_) = &terminal["selections"] {
        row("selections", or(&phases(selections), "no phase skipped"));
        row("choices", &choices(selections));
    }
    for pull in terminal["pullRequests"].as_array().into_iter().flatten() {
        let (name, state) = (or(text(&pull["ref"]), "?"), or(text(&pull["state"]), "?"));
        row("pull request", &format!("{name} ({state}) {}", text(&pull["url"])));
    }
    let files = list(&terminal["evidence"]);
    if !files.is_empty() {
        row("evidence", &format!("{}/evidence/ — {files}", or(text(&terminal["specDir"]), "?")));
    }
}

fn phases(selections: &Value) -> String {
    let lists = PHASE_LISTS.map(|(field, verb)| (verb, list(&selections[field])));
    let filled = lists.iter().filter(|(_, phases)| !phases.is_empty());
    filled.map(|(verb, phases)| format!("{verb} {phases}")).collect::<Vec<_>>().join("; ")
}

fn choices(selections: &Value) -> String {
    let made = CHOICES.iter().filter(|&field| !text(&selections[field]).is_empty());
    let artifact = (selections["claudeArtifact"] == true).then(|| "claude-artifact".to_owned());
    joined(made.map(|field| format!("{field} {}", text(&selections[field]))).chain(artifact))
}

fn list(value: &Value) -> String {
    joined(value.as_array().into_iter().flatten().map(text))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn or<'a>(text: &'a str, fallback: &'a str) -> &'a str {
    if text.is_empty() { fallback } else { text }
}
