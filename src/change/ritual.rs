//! `bob ritual done`: adds a run to the project's history.

use anyhow::{Result, ensure};

use super::ready::ensure_inside;
use crate::engines::rituals::{self, Run};
use crate::model::text::joined;
use crate::project::roots::Project;
use crate::system::context::Context;
use crate::system::write;

pub fn done(context: &Context, project: &Project<'_>, key: &str) -> Result<Run> {
    let declared = rituals::declared(project)?;
    let keys = if declared.is_empty() {
        "none".to_owned()
    } else {
        joined(declared.iter().map(|ritual| &ritual.key))
    };
    ensure!(
        declared.iter().any(|ritual| ritual.key == key),
        "{} has no ritual called {key}\nIts manifest declares: {keys}",
        project.name
    );
    let history = rituals::history_path(&project.root);
    ensure_inside(&context.files, project, &history)?;
    let is_own_file = context.files.real_path(&history).extension() == history.extension();
    ensure!(
        is_own_file,
        "{} is a link to some other file, so nothing was written there",
        history.display()
    );
    let run = Run { key: key.to_owned(), at: context.now };
    let line = serde_json::to_string(&run)?;
    if !context
        .files
        .text(&history)?
        .is_some_and(|runs| runs.lines().any(|recorded| recorded == line))
    {
        write::append_line(&context.files, &context.files.real_path(&history), &line)?;
    }
    Ok(run)
}
