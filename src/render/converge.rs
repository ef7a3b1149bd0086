//! What the commands that write have done.

use super::page::{Line, Page, Tone};
use crate::converge::deploy::Deployment;
use crate::converge::publish::Publication;
use crate::dotfiles::drift::Change;
use crate::model::shell::ShellLine;
use crate::model::text::{count, joined};

pub fn deployment(page: &mut Page, deployment: &Deployment) {
    let Deployment { home, source, changes, edits, errors, dry_run, .. } = deployment;
    let heading = format!(
        " — {} to {}{}",
        source.display(),
        home.display(),
        if *dry_run { " (dry run)" } else { "" }
    );
    page.wrap(0, 2, Tone::Strong.text("bob deploy").plain(heading));
    let entry = |label: Line, path: &std::path::Path, keys: &[String]| {
        let keys = if keys.is_empty() { String::new() } else { format!(" ({})", joined(keys)) };
        label.plain(path.strip_prefix(&**home).unwrap_or(path).display()).then(Tone::Dim, keys)
    };
    for change in changes {
        page.wrap(
            2,
            8,
            entry(Tone::Good.text(format!("{:8}", change.action)), &change.path, &change.keys),
        );
    }
    for edit in edits {
        let label = if edit.was == Change::Orphan { "in use" } else { "edited" };
        page.wrap(2, 8, entry(Tone::Warn.text(format!("{label:8}")), &edit.path, &edit.keys));
    }
    errors
        .iter()
        .for_each(|error| page.wrap(2, 8, Tone::Bad.text(format!("{:8}", "error")).plain(error)));
    page.gap();
    match (changes.len(), dry_run) {
        (0, _) if errors.is_empty() => page.line(0, "Nothing to deploy."),
        (number, true) => page.line(0, format!("Would make {}.", count(number, "change"))),
        (number, false) => page.line(0, format!("Made {}.", count(number, "change"))),
    }
    if let Some(folder) = &deployment.saved_in {
        page.wrap(0, 2, format!("What was replaced is in {}", folder.display()));
    }
    if let Some(edit) = edits.first() {
        page.wrap(
            0,
            0,
            format!(
                "Left {} alone. To keep one, copy it into the source; to drop it:",
                count(edits.len(), "file")
            ),
        );
        page.command(
            1,
            Line::default(),
            &ShellLine::new("bob deploy --overwrite").path(&edit.path),
        );
    }
}

pub fn publication(page: &mut Page, publication: &Publication) {
    for stored in &publication.stored {
        page.wrap(
            0,
            2,
            Tone::Good.text("stored ").plain(format!(
                "{} in {}",
                stored.machine,
                stored.path.display()
            )),
        );
    }
    for failure in &publication.failed {
        page.wrap(
            0,
            2,
            Tone::Bad.text("failed ").plain(format!("{}: {}", failure.machine, failure.error)),
        );
    }
}
