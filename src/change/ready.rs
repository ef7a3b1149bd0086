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
use crate::engines::ready::record::{self, RECORD};
use crate::engines::ready::{self, ReadyReport, StepName, StepState};
use crate::model::path::DocPath;
use crate::model::path::folder_of;
use crate::project::Invocation;
use crate::project::roots::Project;
use crate::project::{Machine, vision};
use crate::system::access;
use crate::system::context::Context;
use crate::system::files::Files;
use crate::system::write::{self, Mode};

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

/// Stores `report` where the front door looks for it. Returns why not, where there is no place for it.
pub fn record(
    context: &Context,
    project: &Project<'_>,
    report: &ReadyReport,
) -> Result<Option<&'static str>> {
    let path = record::path(&project.root);
    let is_open = |name| report.step(name).is_some_and(|step| step.state.is_open());
    let Some(repo) = project.repo() else { return Ok(Some("this is not a readable checkout")) };
    if is_open(StepName::ClaudeDir)
        || !context.files.presence(folder_of(&path)).is_surely_a_folder()
    {
        return Ok(Some("there is no .claude/"));
    }
    if !project.contains(&context.files, folder_of(&path)) {
        return Ok(Some(
            ".claude is a link that leaves the project; bob status grades such a project each time",
        ));
    }
    if access::to_replace(&context.files, &path).is_err() {
        return Ok(Some(".claude is read-only; bob status grades such a project each time"));
    }
    write::sweep(&context.files, &repo.common_dir.join("info"));
    if repo.ignored(context, &[Path::new(RECORD)]).unwrap_or_default().is_empty() {
        exclude_record(
            &context.files,
            &context.files.real_path(&repo.common_dir.join("info/exclude")),
        )?;
    }
    write::replace(
        &context.files,
        &path,
        (serde_json::to_string(report)? + "\n").as_bytes(),
        Mode::Ordinary,
    )?;
    Ok(None)
}

fn exclude_record(files: &Files, exclude: &Path) -> Result<()> {
    let rule = format!("/{RECORD}");
    let is_listed =
        files.text(exclude)?.is_some_and(|rules| rules.lines().any(|line| line == rule));
    if !is_listed {
        write::append_line(files, exclude, &rule)?;
    }
    Ok(())
}
