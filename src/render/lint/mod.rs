//! `bob lint` for a terminal, for GitHub's log and as SARIF.

pub mod github;
pub mod sarif;

use std::path::{Path, PathBuf};

use strum::VariantArray;

use super::findings;
use super::page::{Page, Tone};
use crate::diagnostic::Finding;
use crate::engines::lint::{LintReport, TargetKind};
use crate::model::shell::ShellLine;
use crate::model::text::{count, joined, some_of};
use crate::rules::team::TEAM_FILE;
use crate::system::files::Files;

pub fn text(page: &mut Page, report: &LintReport) {
    page.shorten_below(&report.root);
    for finding in &report.findings {
        if findings::is_shown(page, finding) && (finding.ignored.is_none() || page.is_verbose) {
            findings::finding(page, 0, finding);
            page.gap();
        }
    }
    report.errors.iter().for_each(|error| page.unread(error));
    if page.is_verbose {
        for folder in &report.skipped {
            let name = folder_name(&report.root, folder);
            page.wrap(
                0,
                2,
                Tone::Dim.text(format!("skipped: {name} looks like a sample; name it to check it")),
            );
        }
    }
    page.gap();
    page.wrap(0, 2, Tone::of(report.verdict).text(outcome(report)).plain(scope(report)));
}

pub fn accepted(page: &mut Page, faults: usize) {
    if faults == 0 {
        return page.line(0, "Nothing to accept.");
    }
    page.wrap(
        0,
        2,
        format!("Accepted {} in {TEAM_FILE}; commit that file.", count(faults, "problem")),
    );
    page.command(0, Tone::Dim.text("To take this back:"), &ShellLine::new("bob undo"));
}

fn outcome(report: &LintReport) -> String {
    match report.findings.iter().filter(|finding| finding.is_drift()).count() {
        0 if report.errors.is_empty() => "No problems".to_owned(),
        0 => "Could not read everything".to_owned(),
        faults => count(faults, "problem"),
    }
}

/// What was checked, to follow the outcome.
fn scope(report: &LintReport) -> String {
    let of_kind = |kind: TargetKind| {
        let own = report.checked.iter().filter(|target| target.kind == kind);
        let names: Vec<_> = own.map(|target| folder_name(&report.root, &target.path)).collect();
        let noun =
            if kind == TargetKind::Dotfiles { "dotfiles tree".into() } else { kind.to_string() };
        match &names[..] {
            [] => None,
            [top] if top == "." => Some(format!("the {kind}")),
            [name] => Some(format!("the {kind} {name}")),
            _ => Some(format!("{} ({})", count(names.len(), &noun), some_of(&names))),
        }
    };
    let kinds: Vec<_> = TargetKind::VARIANTS.iter().copied().filter_map(of_kind).collect();
    let checked = match &kinds[..] {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", joined(others)),
        _ => joined(&kinds),
    };
    let ignored = match report.ungrouped.iter().filter(|found| found.ignored.is_some()).count() {
        0 => String::new(),
        ignored => format!(" ({ignored} ignored in {TEAM_FILE})"),
    };
    format!(" in {checked}{ignored}.")
}

fn folder_name(root: &Path, folder: &Path) -> String {
    if folder == root { ".".to_owned() } else { relative(root, folder).display().to_string() }
}

fn relative(root: &Path, path: &Path) -> PathBuf {
    path.strip_prefix(root).unwrap_or(path).to_owned()
}

/// One finding as a CI service shows it: beside a line, which the message then need not name.
struct Annotation {
    /// From the repository's root, and behind any link, since a service knows only real files.
    file: PathBuf,
    line: usize,
    column: usize,
    /// One past the last character, where the declaration has one line.
    end_column: Option<usize>,
    message: String,
}

impl Annotation {
    fn of(root: &Path, finding: &Finding) -> Self {
        let diagnostic = &finding.diagnostic;
        let spelt = diagnostic.declared_in().unwrap_or(root);
        let real = Some(Files::live().real_path(spelt)).filter(|real| real.starts_with(root));
        let location = diagnostic.location.as_ref();
        let column = location.and_then(|location| location.column).unwrap_or(1);
        let marked = diagnostic.span.as_ref().map(|span| &span.file.text[span.range.clone()]);
        let mut message = String::from(diagnostic.statement());
        message.extend(finding.help.iter().map(|help| format!(" (help: {help})")));
        Self {
            file: relative(root, real.as_deref().unwrap_or(spelt)),
            line: location.and_then(|location| location.line).unwrap_or(1),
            column,
            end_column: marked
                .filter(|text| !text.contains('\n'))
                .map(|text| column + text.chars().count()),
            message: without_root(root, &message),
        }
    }
}

fn without_root(root: &Path, text: &str) -> String {
    text.replace(&format!("{}/", root.display()), "")
}

/// Each declaration that a service should mark, worst first.
fn reported(report: &LintReport, is_verbose: bool) -> impl Iterator<Item = &Finding> {
    report.ungrouped.iter().filter(move |finding| {
        finding.ignored.is_none() && (finding.is_drift() || !finding.diagnostic.quiet || is_verbose)
    })
}
