//! `bob doctor`'s report.

use super::findings;
use super::page::{Line, Page, Tone};
use crate::engines::host::{HostReport, SectionReport, SectionVerdict, SourceReport};
use crate::model::finding::HostSection;
use crate::model::text::{count, joined};

pub fn report(page: &mut Page, report: &HostReport) {
    let source = report.source.as_ref().map_or("none".to_owned(), source);
    page.wrap(0, 8, Tone::Dim.text("home    ").plain(report.home.display()));
    page.wrap(0, 8, Tone::Dim.text("source  ").plain(source));
    page.gap();
    page.table(2, &[], report.sections.iter().map(|section| row(report, section)));
    for finding in &report.findings {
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

pub(super) fn short_commit(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(7)]
}

fn row(report: &HostReport, section: &SectionReport) -> Vec<Line> {
    let verdict = match section.verdict {
        SectionVerdict::Graded(verdict) => Tone::of(verdict).text(verdict),
        SectionVerdict::Skipped => Tone::Dim.text("skipped"),
    };
    let own = || report.findings.iter().filter(|finding| finding.section == section.name);
    let tally = [
        (own().filter(|found| found.is_drift()).count(), "fault"),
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
    vec![
        section.name.into(),
        verdict,
        Tone::Dim.text(joined(tools.map(|(name, _)| (*name).to_owned()).chain(tally))),
    ]
}
