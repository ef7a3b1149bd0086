//! The front door: one screen, which ends with exactly one `next:` line.

use super::page::{Line, Page, Tone};
use super::{findings, fleet, scoped, waiting, warp};
use crate::adapters::{Headline, Section};
use crate::claude::records::live::LiveSession;
use crate::engines::running::Running;
use crate::envelope::{Concern, Urgency};
use crate::envelope::{Envelope, OtherMachine};
use crate::model::section::BuiltIn;
use crate::model::shell::ShellLine;
use crate::model::text::{count, some_of};

const FINDINGS_SHOWN: usize = 3;
const MACHINES_SHOWN: usize = 3;
const SESSIONS_SHOWN: usize = 5;

pub fn screen(page: &mut Page, envelope: &Envelope) {
    page.shorten_below(&envelope.folder);
    let basis = if envelope.live { "live" } else { "cached; --live to re-grade" };
    page.line(
        0,
        Tone::Strong
            .text("bob status")
            .plain(format!(" — {} ", envelope.machine))
            .then(Tone::Dim, format!("({basis})")),
    );
    for section in &envelope.sections {
        if let Some(summary) = &section.summary {
            page.wrap(2, 2, headline(section, &summary.line));
        }
        // The headline has said what could not be read.
        let problems =
            envelope.problems_of(section).filter(|problem| problem.urgency != Urgency::Error);
        let faults: Vec<_> = problems.filter_map(Concern::finding).collect();
        faults.iter().take(FINDINGS_SHOWN).for_each(|finding| page.wrap(4, 2, &finding.message));
        if let more @ 1.. = faults.len().saturating_sub(FINDINGS_SHOWN) {
            let command = ShellLine::new(if section.current.is_some() {
                "bob doctor --project"
            } else {
                "bob doctor"
            });
            page.wrap(4, 2, Tone::Dim.text(format!("and {more} more: {command}")));
        }
        findings::fixable_hint(faults)
            .into_iter()
            .for_each(|hint| page.wrap(4, 2, Tone::Dim.text(hint)));
        if section.is(BuiltIn::Fleet) {
            fleet::without_snapshot(section.fleet_rows()).for_each(|cause| page.wrap(4, 2, cause));
            other_machines(page, &envelope.other_machines);
        }
    }
    if let Some(runners) = &envelope.runners {
        page.wrap(2, 2, Line::from("runners ").join(fleet::runners(runners)));
    }
    if !envelope.other_projects.is_empty() {
        let names: Vec<_> = envelope.other_projects.iter().map(|project| &project.name).collect();
        let is_in_one = envelope.sections.iter().any(|section| section.current.is_some());
        let noun = if is_in_one { "other project" } else { "project" };
        let others = format!("{} NOT READY: {}", count(names.len(), noun), some_of(&names));
        page.wrap(
            2,
            2,
            Tone::Warn.text(format!("{others} ({})", ShellLine::new("bob status --workspace"))),
        );
    }
    scoped::limits(page, 2, envelope);
    waiting::first_few(page, &envelope.waiting);
    envelope.running.iter().for_each(|running| running_here(page, running));
    page.gap();
    let label = Tone::Strong.text("next:");
    match envelope.next.as_ref().and_then(|next| next.command.as_ref()) {
        Some(command) => page.command(0, label, command),
        None if !envelope.other_projects.is_empty() => {
            page.line(0, label.plain(" nothing here — see the projects above"))
        }
        None if envelope.waiting.is_empty() => page.line(0, label.plain(" nothing — all green")),
        None => page.line(0, label.plain(" nothing to fix — see what is waiting for you")),
    }
}

fn other_machines(page: &mut Page, machines: &[OtherMachine]) {
    for other in machines.iter().take(MACHINES_SHOWN) {
        let faults = fleet::trouble(other);
        let commit = other.other_commit.then(|| "runs another commit".to_owned());
        let facts: Vec<_> = faults.into_iter().chain(commit).collect();
        let sentence = format!("{} {}:", other.machine, facts.join(" and "));
        if page.fits(4, &format!("{sentence} {}", other.command)) {
            page.command(4, sentence.into(), &other.command);
        } else {
            page.wrap(4, 2, sentence);
            page.command(5, Line::default(), &other.command);
        }
    }
    if let more @ 1.. = machines.len().saturating_sub(MACHINES_SHOWN) {
        page.line(
            4,
            Tone::Dim.text(format!("and {more} more: {}", ShellLine::new("bob fleet view"))),
        );
    }
}

pub fn headline(section: &Section, Headline { subject, state, detail }: &Headline) -> Line {
    let mut line = Line::from(subject);
    if let Some(state) = state {
        line = line.plain(" ").then(Tone::of(section.verdict), state);
    }
    match detail {
        Some(detail) if section.error.is_some() => line.plain(format!(" — {detail}")),
        Some(detail) => line.plain(" ").then(Tone::Dim, format!("— {detail}")),
        None => line,
    }
}

/// A URL is never broken, so that it can be clicked.
fn running_here(page: &mut Page, running: &Running) {
    let url = |url: &str| Tone::Verbatim.text(url);
    let runs = running.warp.iter().map(|run| ("warp-drive run", warp::summary(run)));
    let dashboards = running
        .dashboards
        .iter()
        .map(|up| ("dashboard", Line::from(format!("{}  ", up.project)).join(url(&up.url))));
    let session = |it: &LiveSession| {
        ("Claude Code", Line::from(it.cwd.display()).then(Tone::Dim, format!("  {}", it.status)))
    };
    let more = running.sessions.len().saturating_sub(SESSIONS_SHOWN);
    let more = (more > 0).then(|| ("", Tone::Dim.text(format!("and {more} more"))));
    let sessions = running.sessions.iter().take(SESSIONS_SHOWN).map(session).chain(more);
    let rows: Vec<_> = sessions
        .chain(runs)
        .chain(running.served.iter().map(|served| ("bob serve", url(served))))
        .chain(dashboards)
        .chain(running.fleet_url.as_deref().map(|fleet| ("fleet view", url(fleet))))
        .collect();
    if !rows.is_empty() || !running.errors.is_empty() {
        page.gap();
        page.line(0, Tone::Strong.text("running here:"));
    }
    for (label, line) in rows {
        page.line(2, Line::from(format!("{label:16}")).join(line));
    }
    page.indented(|page| running.errors.iter().for_each(|error| page.unread(error)));
}
