//! The short formats: `line` for a prompt or a status line, `brief` for a session's first context.

use super::page::{Line, Page, Tone};
use crate::adapters::{Document, Headline, Section};
use crate::engines::rituals::RitualState;
use crate::envelope::Envelope;
use crate::model::finding::Finding;
use crate::model::next::Reason;
use crate::model::text::{joined, shortened};
use crate::model::verdict::Verdict;

/// Claude Code cuts a hook's output at 10,000 characters; these keep a brief well below that.
const MOST_ENTRIES: usize = 15;
const LONGEST_ENTRY: usize = 400;
const LONGEST_SUBJECT: usize = 28;

fn needs_attention(section: &&Section) -> bool {
    section.graded && section.verdict != Verdict::Ok
}

/// `host DRIFT (2)`, without any detail.
fn label(section: &Section) -> String {
    match section.summary.as_ref().map(|summary| &summary.line) {
        Some(Headline { subject, state: Some(state), .. }) => {
            format!("{} {state}", shortened(subject, LONGEST_SUBJECT))
        }
        _ => format!("{} {}", section.name, section.verdict.to_string().to_uppercase()),
    }
}

pub fn line(page: &mut Page, envelope: &Envelope) {
    let faults = joined(envelope.sections.iter().filter(needs_attention).map(label));
    let state = if faults.is_empty() { "OK".to_owned() } else { shortened(&faults, 74) };
    page.line(0, Line::from("bob: ").then(Tone::of(envelope.verdict), state));
}

/// What both formats print when nothing could be graded.
pub fn failure(page: &mut Page, cause: &str, longest: usize) {
    let cause = cause.lines().next().unwrap_or_default();
    page.line(
        0,
        Line::from("bob: ")
            .then(Tone::Bad, "ERROR")
            .plain(format!(" — {}", shortened(&page.with_tilde(cause), longest))),
    );
}

/// Nothing at all when there is nothing to say. Lines are not broken: a model reads them.
pub fn brief(page: &mut Page, envelope: &Envelope) {
    let mut entries: Vec<_> =
        envelope.sections.iter().filter(needs_attention).flat_map(faults).collect();
    let has_faults = !entries.is_empty();
    entries.truncate(MOST_ENTRIES);
    entries.extend(envelope.sections.iter().filter_map(reminder));
    if entries.is_empty() {
        return;
    }
    page.line(0, format!("bob status on {} needs attention:", envelope.machine));
    entries.iter().for_each(|entry| page.line(0, format!("- {}", shortened(entry, LONGEST_ENTRY))));
    let next = envelope.next.as_ref().filter(|next| has_faults && next.finding != Reason::WarpRun);
    if let Some(command) = next
        .and_then(|next| next.command.as_ref())
        .filter(|command| command.to_string().len() <= LONGEST_ENTRY)
    {
        page.command(0, "next:".into(), command);
    }
}

fn faults(section: &Section) -> Vec<String> {
    let findings: Vec<&Finding> = match &section.document {
        Some(Document::Host(report)) => report.drift().collect(),
        Some(Document::Ready(report)) => Vec::from_iter(report.worst_finding()),
        _ => Vec::new(),
    };
    let headline = match (&section.summary, &section.error) {
        (Some(summary), _) => summary.line.to_string(),
        (None, Some(cause)) => format!("{} — {cause}", label(section)),
        (None, None) => label(section),
    };
    let findings = findings
        .iter()
        .take(MOST_ENTRIES / 2)
        .map(|finding| format!("{}: {}", section.name, finding.message));
    [headline].into_iter().chain(findings).collect()
}

/// The chores or rituals that are due or overdue.
fn reminder(section: &Section) -> Option<String> {
    let pressing = match section.document.as_ref()? {
        Document::Chores(board) => {
            joined(board.pressing().map(|chore| format!("{} ({})", chore.slug, chore.band)))
        }
        Document::Rituals(due) => {
            let pressing = due
                .rituals
                .iter()
                .filter(|ritual| matches!(ritual.state, RitualState::Due | RitualState::Overdue));
            joined(pressing.map(|ritual| format!("{} ({})", ritual.key, ritual.state)))
        }
        _ => return None,
    };
    (!pressing.is_empty()).then(|| format!("{}: {pressing}", section.name))
}
