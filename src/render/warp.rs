//! Warp-drive runs.

use super::page::{Line, Page, Tone};
use crate::model::shell::ShellLine;
use crate::model::text::shortened;
use crate::model::time::Stamp;
use crate::project::warp::WarpRun;

/// `shop: coding on #42`.
pub(super) fn summary(run: &WarpRun) -> Line {
    let issue = run.issue.map(|issue| format!(" on #{issue}")).unwrap_or_default();
    let line = Line::from(format!("{}: {}{issue}", run.project, shortened(&run.phase, 40)));
    if run.orphaned { line.then(Tone::Warn, " (orphaned)") } else { line }
}

pub fn runs(page: &mut Page, runs: &[WarpRun], now: Stamp) {
    if runs.is_empty() {
        page.line(0, "No warp-drive run is going here.");
    }
    for run in runs {
        page.gap();
        page.wrap(0, 2, summary(run));
        let facts = [
            ("folder", Some(run.path.display().to_string())),
            ("branch", run.branch.clone()),
            ("chunk", run.chunk.map(|chunk| format!("{} of {}", chunk.index, chunk.total))),
            ("started", run.started_at.map(|at| at.relative_to(now))),
        ];
        page.table(
            2,
            &[],
            facts
                .into_iter()
                .filter_map(|(label, value)| Some(vec![Tone::Dim.text(label), value?.into()])),
        );
        if run.orphaned {
            page.command(
                2,
                Tone::Dim.text("to clear it:"),
                &run.clearing().command(&ShellLine::default()),
            );
        }
    }
}
