//! `bob diff`, and the diffs that other commands show.

use std::path::Path;

use super::page::{Line, Page, Tone};
use crate::claude::diff::TextDiff;
use crate::engines::diff::{DiffReport, FileDiff, FileStatus, SettingDiff, Side};
use crate::model::shell::ShellLine;
use crate::model::text::{shortened, some_of};

pub fn text(page: &mut Page, indent: usize, diff: &TextDiff) {
    diff.summary.iter().for_each(|summary| page.wrap(indent, 0, Tone::Dim.text(summary)));
    for hunk in &diff.hunks {
        page.line(indent, Tone::Dim.text(format!("@@ line {}", hunk.line)));
        for line in &hunk.lines {
            let (mark, code) = line.split_at(1);
            let tone = match mark {
                "+" => Tone::Good,
                "-" => Tone::Bad,
                _ => Tone::Dim,
            };
            page.line(indent, tone.text(mark).then(Tone::Code, code.replace('\t', "    ")));
        }
    }
}

pub fn report(page: &mut Page, report: &DiffReport) {
    let name = |path: &Path| path.strip_prefix(&*report.home).unwrap_or(path).display().to_string();
    let width = report
        .files
        .iter()
        .map(|file| name(&file.path).chars().count())
        .filter(|width| *width <= 34)
        .max()
        .unwrap_or(0);
    for file in &report.files {
        page.wrap(
            0,
            2,
            Tone::Strong
                .text(format!("{:width$}", name(&file.path)))
                .plain(format!("  {}", file.status)),
        );
        file.held.iter().for_each(|cause| {
            page.wrap(2, 2, Tone::Warn.text("not deployed, ").plain(format!("because {cause}")))
        });
        for cause in &file.not_kept {
            page.wrap(2, 2, Tone::Warn.text("not kept: ").plain(cause));
        }
        if let Some(commit) = &file.commit {
            page.line(
                2,
                Tone::Dim.text(format!(
                    "last commit {}, {}",
                    commit.id,
                    commit.at.relative_to(report.generated_at)
                )),
            );
        }
        changes(page, file);
    }
    if report.files.is_empty() && report.errors.is_empty() {
        page.wrap(0, 2, format!("No differences from {}.", report.source.display()));
    }
    if !report.uncompared.is_empty() {
        let names: Vec<_> = report.uncompared.iter().map(|path| name(path)).collect();
        page.wrap(
            0,
            2,
            Tone::Dim.text(format!(
                "Not compared, being templates, scripts or submodules: {}",
                some_of(&names)
            )),
        );
    }
    report.errors.iter().for_each(|error| page.unread(error));
    if let Some(conflict) = report.files.iter().find(|file| file.status == FileStatus::Conflict) {
        page.gap();
        ways_out_of_conflict(page, &conflict.path);
    }
    if let Some(next) = &report.next {
        page.gap();
        if report.can_sync {
            page.command(
                0,
                Tone::Dim.text("To exchange it all with your other machines:"),
                &ShellLine::new("bob sync"),
            );
        }
        page.command(0, Tone::Strong.text("next:"), next);
    }
}

pub fn ways_out_of_conflict(page: &mut Page, path: &Path) {
    page.line(0, "Make the two sides agree by hand, or choose one:");
    page.command(2, Tone::Dim.text("here:  "), &ShellLine::new("bob keep --overwrite").path(path));
    page.command(
        2,
        Tone::Dim.text("source:"),
        &ShellLine::new("bob deploy --overwrite").path(path),
    );
}

fn changes(page: &mut Page, file: &FileDiff) {
    let mut settings: Vec<_> = file.settings.iter().collect();
    settings.sort_by_key(|setting| (!setting.conflicts, setting.stays, setting.side));
    if !settings.is_empty() {
        page.table(2, &[], settings.into_iter().map(setting));
    }
    let is_two_sided = !file.here.is_empty() && !file.source.is_empty();
    for (side, diff) in [(Side::Source, &file.source), (Side::Here, &file.here)] {
        if is_two_sided {
            page.line(2, side);
        }
        text(page, if is_two_sided { 4 } else { 2 }, diff);
    }
}

fn setting(setting: &SettingDiff) -> Vec<Line> {
    let code = |value: &String| Tone::Code.text(shortened(value, 200));
    let (mark, value) = match (&setting.from, &setting.to) {
        _ if setting.stays => (Tone::Dim.text(" "), Tone::Dim.text("stays on this machine")),
        (_, to) if setting.conflicts => {
            (Tone::Bad.text("!"), to.as_ref().map_or(Tone::Dim.text("removed"), code))
        }
        (Some(from), Some(to)) => {
            (Tone::Warn.text("~"), code(from).then(Tone::Dim, " -> ").join(code(to)))
        }
        (Some(from), None) => (Tone::Bad.text("-"), code(from)),
        (None, to) => (Tone::Good.text("+"), to.as_ref().map(code).unwrap_or_default()),
    };
    let side = if setting.stays { Side::Here } else { setting.side };
    vec![side.into(), mark.plain(format!(" {}", setting.key)), value]
}
