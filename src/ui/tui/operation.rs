//! What the TUI can write: one finding's fix, an entry that ignores one, and undo. Each is shown before it is made.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::listing::{Drawing, drawing};
use crate::change::fix::{FixReport, FixRequest, Selection, fix};
use crate::change::ignore::ignore;
use crate::change::report::{Action, Changed, Changes};
use crate::change::undo::{Undoing, undo};
use crate::diagnostic::Finding;
use crate::model::change::with_execute;
use crate::model::path::name_of;
use crate::model::text::count;
use crate::model::verdict::Verdict;
use crate::render::changes;
use crate::render::page::{Line, Page, Tone};
use crate::system::context::Context;
use crate::system::files::Files;

pub enum Operation {
    /// With the folder whose session has the finding, unless it is the home's.
    Fix(Box<Finding>, Option<PathBuf>),
    /// With the reason.
    Ignore(Box<Finding>, String),
    Undo,
}

/// What an operation would do now.
#[derive(Clone)]
pub struct Proposal {
    pub operation: Arc<Operation>,
    /// Only the changes to files.
    pub diff: Drawing,
    pub whole: Drawing,
    /// Equal for two plans that look the same. `None` where there is nothing to do.
    pub essence: Option<String>,
}

pub enum Conclusion {
    Done(Line),
    /// Files changed after the diff was shown, so nothing was written.
    Outdated(Proposal),
    /// Some of it failed or was left out.
    Incomplete(Drawing),
}

enum OperationReport {
    /// With each change of a mode, in words.
    Fix(FixReport, Vec<String>),
    /// With the entry.
    Ignore(Changes, String),
    Undo(Undoing),
}

impl OperationReport {
    fn of(context: &Context, operation: &Operation, dry_run: bool) -> Result<Self> {
        Ok(match operation {
            Operation::Undo => Self::Undo(undo(context, dry_run)?),
            Operation::Ignore(finding, reason) => {
                let (changes, entry) = ignore(context, finding, reason, dry_run)?;
                Self::Ignore(changes, entry)
            }
            Operation::Fix(finding, setup) => {
                let selection = Selection::One(finding.clone());
                let projects = Vec::from_iter(setup.clone());
                let report = fix(context, &FixRequest { selection, projects, dry_run })?;
                let modes = if dry_run { planned_modes(&report.changes) } else { Vec::new() };
                Self::Fix(report, modes)
            }
        })
    }

    fn changes(&self) -> &Changes {
        match self {
            Self::Fix(report, _) => &report.changes,
            Self::Ignore(changes, _) => changes,
            Self::Undo(undoing) => &undoing.changes,
        }
    }

    fn essence(&self) -> Option<String> {
        let changes = &self.changes().changes;
        match self {
            Self::Fix(_, modes) => (!changes.is_empty()).then(|| format!("{changes:?} {modes:?}")),
            Self::Ignore(_, entry) => Some(entry.clone()),
            Self::Undo(undoing) => Some(format!("{:?} {changes:?}", undoing.entry.as_ref()?)),
        }
    }

    fn draw_diff(&self, page: &mut Page) {
        changes::files(page, self.changes());
        if let Self::Fix(report, modes) = self {
            modes.iter().for_each(|change| page.wrap(4, 2, change));
            report.refused.iter().for_each(|reason| page.wrap(2, 2, Tone::Warn.text(reason)));
        }
    }

    /// Unlike `bob fix`, this does not go on to list every other problem.
    fn draw(&self, page: &mut Page) {
        match self {
            Self::Undo(undoing @ Undoing { entry: Some(entry), changes, generated_at, .. })
                if changes.dry_run =>
            {
                let when = entry.at.relative_to(*generated_at);
                page.wrap(0, 2, format!("This takes back bob {}, {when}.", entry.command));
                page.gap();
                self.draw_diff(page);
                changes::left_by_undo(page, undoing);
            }
            Self::Undo(undoing) => changes::undoing(page, undoing),
            Self::Ignore(changes, entry) if changes.dry_run => {
                changes
                    .changes
                    .iter()
                    .for_each(|it| page.wrap(0, 2, format!("This adds to {}:", it.path.display())));
                page.gap();
                entry.trim().lines().for_each(|line| page.line(2, Tone::Code.text(line)));
            }
            Self::Ignore(..) => self.draw_diff(page),
            Self::Fix(report, _) => {
                report.fixed.iter().for_each(|finding| page.wrap(0, 2, &finding.message));
                page.gap();
                self.draw_diff(page);
                if report.changes.changes.is_empty() {
                    page.gap();
                    page.line(0, "No file changes.");
                }
            }
        }
    }
}

/// `guard.sh: 644 → 755`. The one mode that a fix ever changes is that for execution.
fn planned_modes(plan: &Changes) -> Vec<String> {
    let in_words = |Changed { path, .. }: &Changed| {
        let mode = Files::live().metadata(path).ok()??.mode;
        Some(format!("{}: {mode:o} → {:o}", name_of(path), with_execute(mode)))
    };
    plan.changes.iter().filter(|it| it.action == Action::Chmod).filter_map(in_words).collect()
}

/// Writes nothing.
pub fn propose(context: &Context, operation: Arc<Operation>) -> Result<Proposal> {
    let report = Arc::new(OperationReport::of(context, &operation, true)?);
    let (essence, for_diff) = (report.essence(), Arc::clone(&report));
    Ok(Proposal {
        operation,
        diff: drawing(move |page| for_diff.draw_diff(page)),
        whole: drawing(move |page| report.draw(page)),
        essence,
    })
}

pub fn carry_out(context: &Context, agreed: Proposal) -> Result<Conclusion> {
    let present = propose(context, Arc::clone(&agreed.operation))?;
    if present.essence != agreed.essence {
        return Ok(Conclusion::Outdated(present));
    }
    let report = OperationReport::of(context, &agreed.operation, false)?;
    let Changes { changes, errors, .. } = report.changes();
    let files = count(changes.len(), "file");
    Ok(match &report {
        OperationReport::Fix(..) if errors.is_empty() && !changes.is_empty() => Conclusion::Done(
            Tone::Good.text("✓ Fixed").plain(format!(" in {files}. u takes it back.")),
        ),
        OperationReport::Ignore(..) if errors.is_empty() => {
            Conclusion::Done(Tone::Good.text("✓ Ignored").plain(". u takes it back."))
        }
        OperationReport::Undo(undoing) if undoing.verdict == Verdict::Ok => {
            Conclusion::Done(Tone::Good.text("✓ Undone").plain(format!(" in {files}.")))
        }
        _ => Conclusion::Incomplete(drawing(move |page| report.draw(page))),
    })
}
