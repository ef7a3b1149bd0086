//! What keeps a command from starting in a clone, whoever has it.

use std::path::{Path, PathBuf};

use super::obstacle::{Fault, ScriptFault};
use crate::claude::any_clone::AnyClone;
use crate::claude::facts::files::AUTHORED;
use crate::claude::inventory::{FRAMEWORK, is_installed};
use crate::claude::launch::Launch;
use crate::model::path::folder_of;
use crate::syntax::shell::Statement;
use crate::system::context::Context;

/// Folders that a build fills.
const BUILT: [&str; 4] = ["dist", "build", "target", "out"];

/// A script that git would add, and has not: a commit takes the declaration without it.
pub fn not_added(
    clone: &AnyClone<'_>,
    launch: &Launch,
    path: &Path,
) -> Option<(PathBuf, ScriptFault)> {
    let git = clone.git;
    if git.untracked_on_way_to(launch.span.path()).is_some() {
        return None;
    }
    let left_out = git.untracked_on_way_to(path)?;
    if left_out.strip_prefix(&git.root).ok()?.iter().any(is_installed) {
        return None;
    }
    Some((left_out, ScriptFault::NotAdded { is_being_committed: git.is_being_committed }))
}

/// `None` where installing the project's packages brings `path`.
pub fn missing(context: &Context, clone: &AnyClone<'_>, path: &Path) -> Option<ScriptFault> {
    let (git, real) = (clone.git, clone.git.disk.real_path(path));
    let inside = real.strip_prefix(&git.root).ok()?;
    let written = path.strip_prefix(&git.root).unwrap_or(inside);
    if inside.iter().chain(written).any(is_installed) {
        return None;
    }
    if git.has(&real) {
        return Some(ScriptFault::BehindLocalLink);
    }
    if clone.repo.ignored(context, &[inside]).is_ok_and(|ignored| !ignored.is_empty()) {
        let is_written = inside.iter().any(|name| name == ".claude" || name == "hooks")
            || inside.extension().is_some_and(|ending| ending == "sh");
        let is_built = inside.iter().any(|name| BUILT.iter().any(|built| name == *built));
        return Some(ScriptFault::Ignored { is_authored: is_written && !is_built });
    }
    // Other tools install into folders of their own in the home.
    let is_anothers = |tree: &Path| {
        let top = folder_of(path).strip_prefix(tree).ok()?.iter().next()?;
        let is_usual = AUTHORED.iter().chain(&FRAMEWORK).any(|usual| top == *usual);
        Some(!is_usual && !git.has(&tree.join(top)))
    };
    // Shared settings can come with a step that copies the script into place.
    let is_copied =
        |tree: &Path| tree == git.root && git.paths().any(|it| it.file_name() == path.file_name());
    Some(ScriptFault::Missing {
        absent_folder: None,
        may_be_installed: clone
            .tree
            .is_some_and(|tree| is_anothers(tree) == Some(true) || is_copied(tree)),
    })
}

pub fn personal_home(clone: &AnyClone<'_>, launch: &Launch) -> Option<Fault> {
    let line = launch.texts().collect::<Vec<_>>().join(" ");
    let mentioned = clone.homes.named_in(&line)?;
    // Each program is judged alone, so that `| grep` does not excuse the script before it.
    let script = launch.script();
    let parts = if script.is_whole() {
        script.statements().flat_map(parts_of).collect()
    } else {
        vec![line.clone()]
    };
    let needed = parts.iter().find_map(|part| {
        let home = clone.homes.find_in(part)?;
        is_about_this_disk(&part[..home.start]).then(|| &part[home])
    });
    Some(Fault::PersonalHome {
        home: needed.unwrap_or(mentioned).to_owned(),
        is_needed: needed.is_some(),
    })
}

/// Its words, and each file that the shell opens for it.
fn parts_of(statement: &Statement) -> impl Iterator<Item = String> {
    let words: Vec<_> = statement.words().iter().map(|word| word.raw.as_str()).collect();
    let files =
        statement.redirects.iter().filter_map(|redirect| Some(redirect.file()?.raw.clone()));
    [words.join(" ")].into_iter().chain(files)
}

/// What follows one of these is a path on another system, a pattern or a message.
#[rustfmt::skip]
const NOT_ABOUT_THIS_DISK: [&str; 26] = [
    "docker", "docker-compose", "podman", "podman-compose", "nerdctl", "kubectl", "ssh",
    "grep", "egrep", "fgrep", "ggrep", "rg", "sed", "gsed", "awk", "gawk", "jq", "yq",
    "case", "=", "==", "!=", "=~",
    "echo", "printf", "logger",
];

/// `before` is what precedes the path in its command.
fn is_about_this_disk(before: &str) -> bool {
    let words = before.split(|c: char| c.is_whitespace() || "|;&(\"'`".contains(c));
    let mut names = words.filter_map(|word| word.rsplit('/').next());
    !names.any(|name| NOT_ABOUT_THIS_DISK.contains(&name))
}
