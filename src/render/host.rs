//! `bob doctor`'s report.

use super::findings;
use super::page::{Line, Page, Tone};
use crate::diagnostic::HostSection;
use crate::engines::host::{HostReport, SectionReport, SectionVerdict, SourceReport};
use crate::model::shell::ShellLine;
use crate::model::text::{count, joined};

pub fn report(page: &mut Page, report: &HostReport) {
    let source = report.source.as_ref().map_or("none".to_owned(), source);
    page.wrap(0, 8, Tone::Dim.text("home    ").plain(report.home.display()));
    page.wrap(0, 8, Tone::Dim.text("source  ").plain(source));
    page.gap();
    let rows: Vec<_> = report.sections.iter().map(|section| row(page, report, section)).collect();
    page.table(2, &[], rows);
    let (shown, hidden): (Vec<_>, Vec<_>) =
        report.findings.iter().partition(|finding| findings::is_shown(page, finding));
    for finding in &shown {
        page.gap();
        findings::finding(page, 0, finding);
    }
    for section in &report.sections {
        if let Some(error) = &section.error {
            page.gap();
            page.line(0, Tone::Bad.text("error").then(Tone::Dim, format!(" [{}]", section.name)));
            page.wrap(2, 0, error);
        }
    }
    let hints = [
        findings::fixable_hint(&report.findings),
        report.unchecked_project.then(|| {
            format!(
                "This project is not included; {} checks it too.",
                ShellLine::new("bob doctor --project")
            )
        }),
        shown.first().map(|finding| {
            format!("More about a finding: {}", ShellLine::new("bob explain").arg(finding.id.id))
        }),
        (!hidden.is_empty() && !shown.is_empty())
            .then(|| format!("--verbose adds {}.", count(hidden.len(), "minor note"))),
    ];
    if hints.iter().any(Option::is_some) {
        page.gap();
    }
    hints.into_iter().flatten().for_each(|hint| page.wrap(0, 0, Tone::Dim.text(hint)));
    if let Some(fix) = &report.fix {
        page.gap();
        page.command(0, Tone::Strong.text("Fix:"), fix);
    }
}

fn source(source: &SourceReport) -> String {
    let head = [source.head.branch.as_deref(), source.head.commit.as_deref().map(short_commit)];
    match joined(head.into_iter().flatten()) {
        head if head.is_empty() => source.path.display().to_string(),
        head => format!("{} ({head})", source.path.display()),
    }
}

pub fn short_commit(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(7)]
}

fn row(page: &Page, report: &HostReport, section: &SectionReport) -> Vec<Line> {
    let verdict = match section.verdict {
        SectionVerdict::Graded(verdict) => Tone::of(verdict).text(verdict),
        SectionVerdict::Skipped => Tone::Dim.text("skipped"),
    };
    let own = || {
        report
            .findings
            .iter()
            .filter(|finding| finding.section == section.name && findings::is_shown(page, finding))
    };
    let tally = [
        (own().filter(|found| found.is_drift()).count(), "problem"),
        (own().filter(|found| !found.is_drift()).count(), "note"),
    ];
    let tally = tally
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(number, noun));
    let tools = report
        .tools
        .iter()
        .filter(|(_, path)| section.name == HostSection::Tools && path.is_some());
    let records = (section.name == HostSection::Hooks).then(|| match report.sessions_read {
        None => "records are turned off".to_owned(),
        Some(0) => "no recorded sessions".to_owned(),
        Some(number) => format!("{} read", count(number, "session")),
    });
    vec![
        section.name.into(),
        verdict,
        Tone::Dim
            .text(joined(tools.map(|(name, _)| (*name).to_owned()).chain(tally).chain(records))),
    ]
}
