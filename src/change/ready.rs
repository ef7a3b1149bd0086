//! `bob ready`: does what the dry run lists as pending, and records the verdict. In a project it
//! never writes through a link that leads out of it.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};

use super::apply::Transaction;
use super::fix::fix_project;
use super::journal::WritingCommand;
use crate::diagnose::offer::changes_for;
use crate::diagnostic::Op;
use crate::dotfiles::base::journal_folder;
use crate::engines::ready::{self, ReadyReport, StepState};
use crate::model::path::DocPath;
use crate::project::Invocation;
use crate::project::roots::Project;
use crate::project::{Machine, vision};
use crate::system::context::Context;
use crate::system::files::Files;

/// A new manifest brings links to make, a new link can bring a script to make executable, and
/// settings that load again can bring either.
const MOST_ROUNDS: usize = 6;

const VISION_SECTIONS: [(&str, &str); 4] = [
    ("Purpose", "What is this project for, in a few sentences?"),
    ("Users", "Who uses it, and what do they need from it?"),
    ("Success", "How will you know that it works?"),
    ("Out of scope", "What will it never do?"),
];

/// Grades the project at `root` after mending what can be mended.
pub fn converge(
    context: &Context,
    root: &Path,
    name: Option<&str>,
    vision: bool,
) -> Result<ReadyReport> {
    let (mut done, mut transaction) = (Vec::new(), None);
    let mut rounds_left = MOST_ROUNDS;
    loop {
        // Each round looks afresh, since the last one may have written a manifest.
        let machine = Machine::new(context);
        let project = machine.named_project(root, name);
        let mut report = ready::grade(&machine, &project, Invocation::Interactive);
        let may_create = project.repo().is_some();
        let mut due: Vec<_> = report.steps.iter().collect();
        due.retain(|step| step.has_fixes || may_create && !step.actions.is_empty());
        let mut plan = Vec::new();
        if may_create {
            plan.extend(due.iter().flat_map(|step| step.actions.clone()));
            plan.extend(
                vision.then(|| vision_outline(&context.files, &project)).transpose()?.flatten(),
            );
        }
        let has_work = rounds_left > 0 && !(plan.is_empty() && due.is_empty());
        match &mut transaction {
            None if has_work => {
                transaction = Some(Transaction::begin(context, WritingCommand::Ready)?);
                continue;
            }
            // Another run may be halfway through the same, so this one looks again once it has its turn.
            None if !report.ready && context.files.is_present(&journal_folder(context)) => {
                transaction = Transaction::begin(context, WritingCommand::Ready).ok();
                if transaction.is_some() {
                    continue;
                }
            }
            Some(running) if has_work => {
                rounds_left -= 1;
                done.extend(due.iter().map(|step| step.name));
                let outcome = match plan.is_empty() {
                    true => fix_project(context, running, &report.start),
                    false => apply(running, &plan),
                };
                if let Err(error) = outcome {
                    transaction.and_then(Transaction::finish);
                    return Err(error);
                }
                continue;
            }
            _ => {}
        }
        report.changed =
            transaction.iter().flat_map(Transaction::changed_paths).map(DocPath::from).collect();
        transaction.and_then(Transaction::finish);
        report.dry_run = false;
        for step in &mut report.steps {
            if step.state == StepState::Ok && done.contains(&step.name) {
                step.state = StepState::Done;
            }
        }
        return Ok(report);
    }
}

fn apply(transaction: &mut Transaction<'_>, plan: &[Op]) -> Result<()> {
    // A link that is about to be made may take a folder out of the project, so what lies below one waits.
    let links: HashSet<_> =
        plan.iter().filter(|op| matches!(op, Op::Link { .. })).map(Op::path).collect();
    let mut seen = HashSet::new();
    let is_due = |op: &&Op| {
        seen.insert(op.path().to_owned())
            && !op.path().ancestors().skip(1).any(|folder| links.contains(folder))
    };
    let changes = plan
        .iter()
        .filter(is_due)
        .map(|op| changes_for(&Files::live(), op))
        .collect::<Result<Vec<_>, _>>()?
        .concat();
    Ok(transaction.apply(&changes).into_iter().collect::<Result<(), _>>()?)
}

pub(super) fn ensure_inside(files: &Files, project: &Project<'_>, path: &Path) -> Result<()> {
    ensure!(
        project.contains(files, path),
        "{} leads out of the project, so nothing was written there",
        path.display()
    );
    Ok(())
}

fn vision_outline(files: &Files, project: &Project<'_>) -> Result<Option<Op>> {
    let path = vision::path(&project.root);
    if files.is_present(&path) {
        return Ok(None);
    }
    ensure_inside(files, project, &path)?;
    let sections =
        VISION_SECTIONS.map(|(title, question)| format!("\n## {title}\n\n{question}\n")).concat();
    let outline = format!(
        "# Vision\n\n{}\nRemove the line above once each section is answered.\n{sections}",
        vision::DRAFT_MARKER
    );
    Ok(Some(Op::CreateFile(path, outline)))
}
