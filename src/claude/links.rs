//! Dead links, and where each was probably meant to lead.

use std::path::{Path, PathBuf};

use super::any_clone::AnyClone;
use super::folder::ConfigFolder;
use super::home::{Home, is_provided, under_this_home};
use super::inventory::is_installed;
use crate::claude::facts::files::LOCAL_SETTINGS;
use crate::claude::facts::files::SETTINGS;

use crate::model::path::{folder_of, normalize_lexically, relative_path};
use crate::system::context::Context;
use crate::system::git::{self, Repo};

pub struct DeadLink {
    pub path: PathBuf,
    /// It lies inside someone else's checkout or pack.
    pub vendored: bool,
    /// Where it physically leads.
    pub target: PathBuf,
    /// That is another link.
    pub is_chain: bool,
    /// The topmost folder above its target that does not exist either.
    pub absent_folder: Option<PathBuf>,
    pub outlook: Outlook,
}

/// What can become of a dead link.
pub enum Outlook {
    /// What it meant is at `found`, and this is how to write the way there.
    Repairable {
        found: PathBuf,
        written: PathBuf,
    },
    /// It is the folder itself or its settings, which may be on a disk that is not mounted.
    Essential,
    /// git tracks it, so it may work elsewhere.
    Tracked,
    Removable,
    /// The rest hold in a clone of a repository.
    IntoPersonalHome,
    OutOfRepository,
    OnlyInThisClone,
    NotInGit,
}

pub(super) fn dead_in(home: &Home<'_>, folder: &ConfigFolder) -> Vec<DeadLink> {
    let files = &home.context.files;
    let mut dead = Vec::new();
    for link in folder.inventory().links.iter().filter(|link| files.is_dead_link(&link.path)) {
        let Some(written) = files.link_target(&link.path) else { continue };
        // The system resolves a relative link from where it is, not from how it was reached.
        let target = normalize_lexically(&files.real_path(folder_of(&link.path)).join(&written));
        let outlook = match home.any_clone {
            Some(clone) => in_any_clone(clone, &written, &target),
            None => Some(on_this_machine(home, folder, &link.path, &written, &target)),
        };
        dead.extend(outlook.map(|outlook| DeadLink {
            path: link.path.clone(),
            vendored: link.vendored,
            is_chain: files.is_present(&target),
            absent_folder: files.absent_folder_above(&target),
            target,
            outlook,
        }));
    }
    dead
}

/// `None` where only some clones lack the target.
fn in_any_clone(clone: &AnyClone<'_>, written: &Path, target: &Path) -> Option<Outlook> {
    let git = clone.git;
    if written.to_str().is_some_and(|written| clone.homes.named_in(written).is_some()) {
        Some(Outlook::IntoPersonalHome)
    } else if git.is_optional(target) {
        None
    } else if !target.starts_with(&git.root) {
        Some(Outlook::OutOfRepository)
    } else if target.iter().any(is_installed) {
        None
    } else if git.has(&git.disk.real_path(target)) {
        Some(Outlook::OnlyInThisClone)
    } else {
        Some(Outlook::NotInGit)
    }
}

fn on_this_machine(
    home: &Home<'_>,
    folder: &ConfigFolder,
    link: &Path,
    written: &Path,
    target: &Path,
) -> Outlook {
    let files = &home.context.files;
    if let Some(found) = meant_target(home, folder, link, written, target) {
        // Inside one checkout a relative link holds on every machine.
        let holder = files.real_path(folder_of(link));
        let is_shared = git::root_above(files, &holder).is_some_and(|root| found.starts_with(root));
        let written = if is_shared { relative_path(&holder, &found) } else { found.clone() };
        Outlook::Repairable { found, written }
    } else if link == folder.path || link.ends_with(SETTINGS) || link.ends_with(LOCAL_SETTINGS) {
        Outlook::Essential
    } else if may_be_tracked(home.context, link) {
        Outlook::Tracked
    } else {
        Outlook::Removable
    }
}

fn meant_target(
    home: &Home<'_>,
    folder: &ConfigFolder,
    link: &Path,
    written: &Path,
    target: &Path,
) -> Option<PathBuf> {
    let (context, files) = (home.context, &home.context.files);
    let mut candidates = vec![normalize_lexically(&folder_of(link).join(written))];
    candidates.extend(under_this_home(context, target));
    // The checkout may have moved, or lie elsewhere on the machine where the link was made.
    if let Some(root) = folder.project.as_deref().or_else(|| home.source_root()) {
        let old_roots: Vec<_> = target.ancestors().skip(1).collect();
        for old in old_roots.into_iter().rev().filter(|old| !files.is_present(old)) {
            let inside = target.strip_prefix(old).ok()?;
            if old.file_name() == root.file_name() || inside.iter().count() > 2 {
                candidates.push(root.join(inside));
            }
        }
    }
    // A clone chooses where its links lead, and must not get one pointed at the user's private files.
    let is_fit = |candidate: &Path| {
        folder
            .project
            .as_ref()
            .is_none_or(|root| candidate.starts_with(root) || is_provided(context, candidate))
    };
    candidates
        .into_iter()
        .find(|candidate| files.presence(candidate).is_surely_there() && is_fit(candidate))
}

fn may_be_tracked(context: &Context, link: &Path) -> bool {
    let real = context.files.real_name(link);
    match Repo::around(context, folder_of(&real)) {
        Ok(None) => false,
        Ok(Some(repo)) => {
            repo.tracks(context, real.strip_prefix(&repo.root).unwrap_or(&real)).unwrap_or(true)
        }
        Err(_) => true,
    }
}
