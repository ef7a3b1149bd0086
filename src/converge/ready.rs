//! `bob ready`: does what the dry run lists as pending, and records the verdict. In a project it
//! never writes through a link that leads out of it.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::engines::ready::record::{self, RECORD};
use crate::engines::ready::{self, Action, ReadyReport, StepName, StepState};
use crate::model::path::folder_of;
use crate::project::Depth;
use crate::project::roots::Project;
use crate::project::{Site, vision};
use crate::system::context::Context;
use crate::system::read;
use crate::system::write::{self, Mode};

/// A new manifest brings links to make, and a new link can bring a script to make executable.
const MOST_ROUNDS: usize = 4;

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
    let mut done = Vec::new();
    let mut rounds_left = MOST_ROUNDS;
    loop {
        // Each round looks afresh, since the last one may have written a manifest.
        let site = Site::new(context);
        let project = site.named_project(root, name);
        let mut report = ready::grade(&site, &project, Depth::Interactive);
        let actions: Vec<_> = report
            .steps
            .iter()
            .flat_map(|step| step.actions.iter().map(|action| (step.name, action)))
            .collect();
        if project.repo().is_some() && !actions.is_empty() && rounds_left > 0 {
            for (step, action) in actions {
                apply(context, &project, action)?;
                done.push(step);
            }
            rounds_left -= 1;
            continue;
        }
        report.dry_run = false;
        for step in report
            .steps
            .iter_mut()
            .filter(|step| step.state == StepState::Ok && done.contains(&step.name))
        {
            step.state = StepState::Done;
        }
        if vision && project.repo().is_some() {
            draft_vision(&project)?;
        }
        return Ok(report);
    }
}

fn apply(context: &Context, project: &Project<'_>, action: &Action) -> Result<()> {
    match action {
        Action::CreateFolder(folder) => write::create_folders(folder)?,
        Action::WriteManifest(file) => write_manifest(context, project, file)?,
        // An earlier link of this round may have moved the folder out of the project.
        Action::Link { link, .. } if !project.contains(folder_of(link)) => {}
        Action::Link { link, target } => write::link(link, target)?,
        Action::MakeExecutable(script) => write::make_executable(script)?,
    }
    Ok(())
}

fn write_manifest(context: &Context, project: &Project<'_>, file: &Path) -> Result<()> {
    let main = project.main_checkout();
    // With `~`, the manifest also holds on machines where the home folder has another name.
    let path = main
        .strip_prefix(read::real_path(&context.user_home))
        .map_or(main.to_owned(), |rest| Path::new("~").join(rest));
    let manifest = json!({
        "_meta": {"project": project.name, "path": path.to_string_lossy()},
        "skills": [], "commands": [], "agents": [], "runbooks": [], "rituals": [],
    });
    Ok(write::create(file, format!("{manifest:#}\n").as_bytes(), Mode::Ordinary)?)
}

pub(super) fn ensure_inside(project: &Project<'_>, path: &Path) -> Result<()> {
    ensure!(
        project.contains(path),
        "{} leads out of the project, so nothing was written there",
        path.display()
    );
    Ok(())
}

fn draft_vision(project: &Project<'_>) -> Result<()> {
    let path = vision::path(&project.root);
    if read::is_present(&path) {
        return Ok(());
    }
    ensure_inside(project, &path)?;
    let sections =
        VISION_SECTIONS.map(|(title, question)| format!("\n## {title}\n\n{question}\n")).concat();
    let outline = format!(
        "# Vision\n\n{}\nRemove the line above once each section is answered.\n{sections}",
        vision::DRAFT_MARKER
    );
    Ok(write::create(&path, outline.as_bytes(), Mode::Ordinary)?)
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
    if is_open(StepName::ClaudeDir) || !folder_of(&path).is_dir() {
        return Ok(Some("there is no .claude/"));
    }
    if !project.contains(folder_of(&path)) {
        return Ok(Some(
            ".claude is a link that leaves the project; bob status grades such a project each time",
        ));
    }
    if repo.ignored(context, &[Path::new(RECORD)]).unwrap_or_default().is_empty() {
        exclude_record(&read::real_path(&repo.common_dir.join("info/exclude")))?;
    }
    write::replace(&path, (serde_json::to_string(report)? + "\n").as_bytes(), Mode::Ordinary)?;
    Ok(None)
}

fn exclude_record(exclude: &Path) -> Result<()> {
    let rule = format!("/{RECORD}");
    let is_listed =
        read::text(exclude)?.is_some_and(|rules| rules.lines().any(|line| line == rule));
    if !is_listed {
        write::append_line(exclude, &rule)?;
    }
    Ok(())
}
