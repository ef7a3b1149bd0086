//! The short formats: `line` for a prompt or a status line, `brief` for a session's first context.

use std::fmt::Display;

use super::page::{Line, Page, Tone};
use crate::adapters::{Document, Headline, Section};
use crate::diagnostic::Finding;
use crate::engines::rituals::RitualState;
use crate::envelope::Wait;
use crate::envelope::{Concern, Urgency};
use crate::envelope::{Envelope, Level, Scope};
use crate::model::next::Reason;
use crate::model::section::BuiltIn;
use crate::model::text::{first_of, joined, shortened};

/// Claude Code cuts a hook's output at 10,000 characters; these keep a brief well below that.
const MOST_ENTRIES: usize = 15;
/// All entries together, in characters.
const LONGEST_BRIEF: usize = 9000;
const MOST_LISTED: usize = 5;
const MOST_NAMES: usize = 12;
const LONGEST_ENTRY: usize = 400;
const LONGEST_SUBJECT: usize = 28;

fn needing_attention(envelope: &Envelope) -> impl Iterator<Item = &Section> {
    envelope.sections.iter().filter(|section| envelope.problems_of(section).next().is_some())
}

/// `host DRIFT (2)`, without any detail.
fn label(envelope: &Envelope, section: &Section) -> String {
    let headline = section.summary.as_ref().map(|summary| &summary.line);
    let subject =
        shortened(headline.map_or(&section.name, |headline| &headline.subject), LONGEST_SUBJECT);
    let state = match headline {
        _ if envelope.blocker_of(section).is_some() => "BLOCKED".to_owned(),
        Some(Headline { state: Some(state), .. }) => state.clone(),
        _ => section.verdict.to_string().to_uppercase(),
    };
    format!("{subject} {state}")
}

pub fn line(page: &mut Page, envelope: &Envelope) {
    let faults = joined(needing_attention(envelope).map(|section| label(envelope, section)));
    let state = match envelope.waiting.len() {
        _ if !faults.is_empty() => shortened(&faults, 74),
        0 => "OK".to_owned(),
        waiting => format!("OK, {waiting} waiting"),
    };
    let tone = match envelope.level {
        _ if faults.is_empty() && envelope.waiting.is_empty() => Tone::Good,
        Level::Limited => Tone::Bad,
        _ => Tone::Warn,
    };
    page.line(0, Line::from("bob: ").then(tone, state));
}

/// What both formats print when nothing could be graded.
pub fn failure(page: &mut Page, cause: &str, longest: usize) {
    let cause = cause.lines().next().unwrap_or_default();
    page.line(
        0,
        Line::from("bob: ")
            .then(Tone::Bad, "ERROR")
            .plain(format!(" — {}", shortened(&page.for_people(cause), longest))),
    );
}

/// Nothing at all when there is nothing to say. Lines are not broken: a model reads them.
pub fn brief(page: &mut Page, envelope: &Envelope) {
    let is_broken = |section: &&Section| envelope.problems_of(section).any(is_for_claude);
    let broken: Vec<_> = envelope.sections.iter().filter(is_broken).collect();
    let mut entries: Vec<_> = broken.iter().flat_map(|section| faults(envelope, section)).collect();
    let has_faults = !entries.is_empty();
    entries.truncate(MOST_ENTRIES);
    // One session can do nothing about another's prompt.
    let waiting = envelope.waiting.iter().filter(|it| !matches!(it.about, Wait::Session { .. }));
    let waiting: Vec<_> = waiting.map(|waiting| &waiting.message).collect();
    entries.extend(listed("waiting for you", &waiting));
    entries.extend(listed("no longer in effect", &envelope.lost_protections));
    entries.extend(
        envelope
            .sections
            .iter()
            .filter(|section| section.document.is_some() || envelope.scope == Scope::All)
            .flat_map(|section| reminders(envelope, section)),
    );
    if entries.is_empty() {
        return;
    }
    page.line(0, format!("bob status on {} needs attention:", envelope.machine));
    let longest = LONGEST_ENTRY.min(LONGEST_BRIEF / entries.len());
    entries.iter().for_each(|entry| page.line(0, format!("- {}", shortened(entry, longest))));
    let has_host =
        broken.iter().any(|section| section.is(BuiltIn::Host) || section.is(BuiltIn::Workspace));
    let mut steps = envelope.steps.iter().chain(&envelope.next);
    let next = steps
        .find(|step| has_host || step.finding != Reason::HostDrift)
        .filter(|next| has_faults && next.finding != Reason::WarpRun);
    if let Some(command) = next
        .and_then(|next| next.command.as_ref())
        .filter(|command| command.to_string().len() <= LONGEST_ENTRY)
    {
        page.command(0, "next:".into(), command);
    }
}

/// What is merely not synced changes nothing about a session.
fn is_for_claude(problem: &Concern) -> bool {
    !problem.finding().is_some_and(Finding::is_only_unsynced)
}

/// A few on lines of their own, and the number of the rest.
fn listed(label: &str, items: &[impl Display]) -> Vec<String> {
    let shown = items.iter().take(MOST_LISTED).map(|item| format!("{label}: {item}"));
    let more = items.len().saturating_sub(MOST_LISTED);
    shown.chain((more > 0).then(|| format!("{label}: {more} more"))).collect()
}

fn faults(envelope: &Envelope, section: &Section) -> Vec<String> {
    // The headline says what could not be read.
    let mut problems: Vec<_> = envelope
        .problems_of(section)
        .filter(|it| it.urgency != Urgency::Error && !it.is_bare && is_for_claude(it))
        .collect();
    let has_many_projects = section.is(BuiltIn::Workspace);
    if has_many_projects {
        problems.dedup_by_key(|problem| problem.folder());
    }
    let cause = |problem: &&Concern| match problem.project.as_ref().filter(|_| has_many_projects) {
        Some(project) => format!("{}: {}: {}", section.name, project.name, problem.message),
        None => format!("{}: {}", section.name, problem.message),
    };
    let headline = match &section.summary {
        Some(summary) if section.current.is_none() => summary.line.to_string(),
        _ => with_cause(envelope, section),
    };
    [headline].into_iter().chain(problems.iter().take(MOST_ENTRIES / 2).map(cause)).collect()
}

fn with_cause(envelope: &Envelope, section: &Section) -> String {
    let cause = section.error.as_deref().and_then(|error| error.lines().next());
    cause.map_or_else(
        || label(envelope, section),
        |cause| format!("{} — {cause}", label(envelope, section)),
    )
}

/// The chores or rituals that are due or overdue, a line for each of the two.
fn reminders(envelope: &Envelope, section: &Section) -> Vec<String> {
    let pressing: Vec<(String, &str)> = match &section.document {
        Some(Document::Chores(board)) => {
            board.pressing().map(|chore| (chore.band.to_string(), chore.slug.as_str())).collect()
        }
        Some(Document::Rituals(due)) => {
            let in_state = |state| due.rituals.iter().filter(move |ritual| ritual.state == state);
            let pressing = in_state(RitualState::Overdue).chain(in_state(RitualState::Due));
            pressing.map(|ritual| (ritual.state.to_string(), ritual.key.as_str())).collect()
        }
        None if section.error.is_some() && section.summary.is_none() && !section.graded => {
            return vec![with_cause(envelope, section)];
        }
        _ => Vec::new(),
    };
    let line = |alike: &[(String, &str)]| {
        let names: Vec<_> = alike.iter().map(|(_, name)| name).collect();
        format!("{} {}: {}", section.name, alike[0].0, first_of(&names, MOST_NAMES))
    };
    pressing.chunk_by(|a, b| a.0 == b.0).map(line).collect()
}
