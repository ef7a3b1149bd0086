//! What keeps a command from starting in a clone, whoever has it.

use std::path::Path;

use super::{Inspector, Obstacle};
use crate::claude::inventory::is_installed;
use crate::claude::shell::Exit;
use crate::claude::{AUTHORED, FRAMEWORK};
use crate::diagnostic::{Diagnostic, Remedy};
use crate::dotfiles::chezmoi;
use crate::model::path::folder_of;
use crate::model::shell::ShellLine;
use crate::project::AnyClone;
use crate::rules::hooks::start::{ABSOLUTE_HOME, MISSING, NOT_EXECUTABLE};
use crate::system::read;

/// Their arguments name paths on another system, or only look like paths.
const NOT_ABOUT_THIS_DISK: [&str; 6] = ["docker", "podman", "ssh", "kubectl", "grep", "sed"];
/// Folders that a build fills.
const BUILT: [&str; 4] = ["dist", "build", "target", "out"];

impl Inspector<'_> {
    pub(super) fn personal_home(&self, clone: &AnyClone<'_>) -> Option<Obstacle> {
        let texts = || [&self.launch.command].into_iter().chain(self.launch.args.iter().flatten());
        texts().find_map(|text| clone.homes.named_in(text))?;
        let mut words = texts().flat_map(|text| text.split_whitespace());
        let anchors = match self.launch.args {
            Some(_) => "${HOME}, or use a path in the project",
            None => "\"$HOME\" or \"$CLAUDE_PROJECT_DIR\"",
        };
        let diagnostic = ABSOLUTE_HOME
            .at(
                &self.launch.span,
                "the command spells out one person's home folder, which other machines lack",
            )
            .note_if(words.any(|word| NOT_ABOUT_THIS_DISK.contains(&word)))
            .help(format!("start the path with {anchors}"));
        Some(Obstacle { diagnostic, exit: Exit::Failure })
    }

    /// `None` where installing the project's packages brings `path`.
    pub(super) fn missing_from(&self, clone: &AnyClone<'_>, path: &Path) -> Option<Diagnostic> {
        let real = read::real_path(path);
        let inside = real.strip_prefix(&clone.files.root).ok()?;
        if inside.iter().any(is_installed) {
            return None;
        }
        let ignored = clone.repo.ignored(self.site.context, &[inside]);
        if ignored.is_ok_and(|ignored| !ignored.is_empty()) {
            let is_authored = inside.iter().any(|name| name == ".claude" || name == "hooks")
                || inside.extension().is_some_and(|ending| ending == "sh");
            let is_built = inside.iter().any(|name| BUILT.iter().any(|built| name == *built));
            let diagnostic = self.about(&MISSING, path, "is ignored by git, so a clone lacks it");
            return Some(
                diagnostic
                    .note_if(is_built || !is_authored)
                    .help("commit it, or move the hook to settings.local.json"),
            );
        }
        // Other tools install into folders of their own in the home.
        let is_anothers = |tree: &Path| {
            let top = folder_of(path).strip_prefix(tree).ok()?.iter().next()?;
            let is_usual = AUTHORED.iter().chain(&FRAMEWORK).any(|usual| top == *usual);
            Some(!is_usual && !clone.files.has(&tree.join(top)))
        };
        Some(self.missing(path).note_if(clone.tree.and_then(is_anothers) == Some(true)))
    }

    pub(super) fn not_executable_in(
        &self,
        clone: &AnyClone<'_>,
        path: &Path,
    ) -> Option<Diagnostic> {
        let script = read::real_path(path);
        let git = ShellLine::new("git -C").path(&clone.files.root);
        let inside = script.strip_prefix(&clone.files.root).ok()?;
        let (fault, command) = match clone.is_executable_by_name(path) {
            Some(true) => return None,
            None if read::is_executable(path) => return None,
            Some(false) => (
                "lacks chezmoi's `executable_` before its name",
                ShellLine::new("mv -n").path(path).path(&chezmoi::as_executable(path)),
            ),
            None => (
                "is not executable in git",
                ShellLine::all([
                    ShellLine::new("chmod +x").path(&script),
                    git.syntax("add --chmod=+x --").arg(inside),
                ]),
            ),
        };
        Some(self.about(&NOT_EXECUTABLE, path, fault).with_remedy(Remedy::Run(command)))
    }
}
