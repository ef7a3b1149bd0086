//! What keeps a command from starting in a clone, whoever has it.

use std::path::Path;

use super::{Inspector, Launched};
use crate::claude::inventory::is_installed;
use crate::claude::{AUTHORED, FRAMEWORK};
use crate::diagnostic::{Diagnostic, Remedy};
use crate::dotfiles::chezmoi;
use crate::model::path::folder_of;
use crate::model::shell::ShellLine;
use crate::project::AnyClone;
use crate::rules::hooks::start::{MISSING, NOT_EXECUTABLE};

/// Folders that a build fills.
const BUILT: [&str; 4] = ["dist", "build", "target", "out"];

impl Inspector<'_> {
    /// A script that git would add, and has not: a commit takes the declaration without it.
    pub(super) fn untracked(&self, clone: &AnyClone<'_>, path: &Path) -> Option<Diagnostic> {
        let files = clone.files;
        if files.untracked_on_way_to(self.launch.span.path()).is_some() {
            return None;
        }
        let left_out = files.untracked_on_way_to(path)?;
        let inside = left_out.strip_prefix(&files.root).ok()?;
        let add = ShellLine::new("git -C").path(&files.root).syntax("add --").arg(inside);
        (!inside.iter().any(is_installed)).then(|| {
            self.about(&MISSING, &left_out, "has not been added to git, so a clone lacks it")
                .with_remedy(Remedy::Run(add))
                .note_if(!files.is_being_committed)
        })
    }

    /// `None` where installing the project's packages brings `path`.
    pub(super) fn missing_from(&self, clone: &AnyClone<'_>, path: &Path) -> Option<Diagnostic> {
        let real = clone.files.disk.real_path(path);
        let inside = real.strip_prefix(&clone.files.root).ok()?;
        let spelt = path.strip_prefix(&clone.files.root).unwrap_or(inside);
        if inside.iter().chain(spelt).any(is_installed) {
            return None;
        }
        if clone.files.has(&real) {
            let fault = "is reached by a symlink that works only in this clone";
            return Some(self.about(&MISSING, path, fault).help("commit a relative symlink"));
        }
        let ignored = clone.repo.ignored(self.machine.context, &[inside]);
        if ignored.is_ok_and(|ignored| !ignored.is_empty()) {
            let is_authored = inside.iter().any(|name| name == ".claude" || name == "hooks")
                || inside.extension().is_some_and(|ending| ending == "sh");
            let is_built = inside.iter().any(|name| BUILT.iter().any(|built| name == *built));
            let diagnostic = self.about(&MISSING, path, "is ignored by git, so a clone lacks it");
            let help = match self.launched {
                Launched::Hook if clone.tree.is_none() => {
                    "commit it, or move the hook to settings.local.json"
                }
                Launched::Server => {
                    "commit it, or keep the server to yourself with `claude mcp add`"
                }
                Launched::Hook | Launched::PluginPart => "commit it",
            };
            return Some(diagnostic.note_if(is_built || !is_authored).help(help));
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
        let by_name = clone.is_executable_by_name(path);
        if by_name.unwrap_or_else(|| self.setup.context().files.is_executable(path)) {
            return None;
        }
        let script = clone.files.disk.real_path(path);
        let git = ShellLine::new("git -C").path(&clone.files.root);
        let inside = script.strip_prefix(&clone.files.root).ok()?;
        let (fault, command) = match by_name {
            Some(_) => (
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
