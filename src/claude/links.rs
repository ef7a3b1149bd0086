//! Dead links, and where each was probably meant to lead.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use super::Setup;
use super::inventory::{AUTHORED, Entry, FRAMEWORK};
use crate::model::finding::{Consequence, Finding, Id, Remedy};
use crate::model::path::{by_spelling, common_folder, folder_of};
use crate::system::context::Context;
use crate::system::read;

/// A dead link, and where it physically leads.
struct Dead<'a> {
    link: &'a Entry,
    written: PathBuf,
    target: PathBuf,
}

pub fn check(context: &Context, setup: &Setup) -> Vec<Finding> {
    let (folder, inventory) = (&setup.folder, setup.inventory());
    let resolve = |link: &'_ Entry| {
        let written = link.path.read_link().ok().filter(|_| read::is_dead_link(&link.path))?;
        // The system resolves a relative link from where it is, not from how it was reached.
        Some((by_spelling(&read::physical(folder_of(&link.path)).join(&written)), written))
    };
    let dead: Vec<_> = inventory
        .links
        .iter()
        .filter_map(|link| resolve(link).map(|(target, written)| Dead { link, written, target }))
        .collect();
    let absent = absent_folders(dead.iter().map(|dead| dead.target.as_path()));
    let finding = |dead: &Dead<'_>| {
        let name = dead.link.path.strip_prefix(folder).unwrap_or(&dead.link.path);
        let finding = dead_link(context, setup, dead, name);
        let Some((absent, _)) = absent.get(dead.target.as_path()) else { return finding };
        let plural = format!(
            "links lead into {}, which is not there, so they do not load",
            absent.display()
        );
        finding.one_of(absent.to_string_lossy(), name.to_string_lossy(), plural)
    };
    dead.iter().map(finding).collect()
}

/// For each path in a folder that does not exist: the deepest absent folder that it shares with all
/// others under the same topmost one, and how many those are.
pub(super) fn absent_folders<'a>(
    paths: impl Iterator<Item = &'a Path>,
) -> HashMap<PathBuf, (PathBuf, usize)> {
    let mut groups: HashMap<&Path, BTreeSet<&Path>> = HashMap::new();
    for path in paths {
        if let Some(topmost) =
            folder_of(path).ancestors().take_while(|folder| !folder.exists()).last()
        {
            groups.entry(topmost).or_default().insert(path);
        }
    }
    let describe = |group: BTreeSet<&'a Path>| {
        let shared = (common_folder(group.iter().copied()), group.len());
        group.into_iter().map(move |path| (path.to_owned(), shared.clone()))
    };
    groups.into_values().flat_map(describe).collect()
}

/// `name` is the link's path inside its folder.
fn dead_link(
    context: &Context,
    setup: &Setup,
    Dead { link, written, target }: &Dead<'_>,
    name: &Path,
) -> Finding {
    let path = &link.path;
    let candidates =
        [Some(by_spelling(&folder_of(path).join(written))), under_this_home(context, target)];
    // A clone chooses where its links lead, and must not get one pointed at the user's private files.
    let is_fit = |candidate: &PathBuf| {
        setup
            .project
            .as_ref()
            .is_none_or(|root| candidate.starts_with(root) || is_provided(context, candidate))
    };
    let (hint, remedy) = match candidates
        .into_iter()
        .flatten()
        .find(|candidate| candidate.exists() && is_fit(candidate))
    {
        Some(found) => (
            format!(" (it is at {})", found.display()),
            Remedy::Link { link: path.clone(), target: found },
        ),
        // The whole folder may be on a disk that is not mounted.
        None if *path == setup.folder => (String::new(), Remedy::inspect(path)),
        None => (String::new(), Remedy::RemoveLink(path.clone())),
    };
    let fault = match read::is_present(target) {
        true => "a chain of links that leads nowhere".to_owned(),
        false => format!("a dead link to {}", target.display()),
    };
    let is_skill_data =
        name.starts_with("skills") && name.components().count() > 2 && !name.ends_with("SKILL.md");
    let (consequence, effect) = match name.to_str() {
        Some("settings.json" | "settings.local.json") => {
            (Consequence::SettingsDropped, "it does not load")
        }
        _ if is_skill_data => (Consequence::OutOfDate, "its skill cannot use it"),
        _ => (Consequence::NotLoaded, "it does not load"),
    };
    let message = format!("{} is {fault}{hint}; {effect}", path.display());
    Finding::drift(Id::LinkDead, consequence, message, remedy).at(path).note_if(link.vendored)
}

/// Whether `path` is something that the home has for projects to use.
pub fn is_provided(context: &Context, path: &Path) -> bool {
    let in_entry = |entry: &str| {
        path.strip_prefix(context.home.join(entry)).is_ok_and(|rest| rest != Path::new(""))
    };
    AUTHORED.into_iter().chain(FRAMEWORK).any(in_entry)
}

/// Where `path`, written for another user or machine, would be on this one.
pub fn under_this_home(context: &Context, path: &Path) -> Option<PathBuf> {
    let names: Vec<_> =
        path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let below = |skipped: usize| names.iter().skip(skipped).collect::<PathBuf>();
    let in_claude = names.iter().rposition(|name| name.as_os_str() == ".claude");
    let here = match (in_claude, names.first()?.as_os_str().to_str()?) {
        // Deeper down, a `.claude` under /home or /Users belongs to a project.
        (Some(2), "home" | "Users") => context.home.join(below(3)),
        _ if path.starts_with(&context.user_home) => return None,
        (_, "home" | "Users") => context.user_home.join(below(2)),
        (Some(place), _) => context.home.join(below(place + 1)),
        (None, "root") => context.user_home.join(below(1)),
        (None, _) => return None,
    };
    (here != path).then_some(here)
}

/// A hook whose script lies behind a dead link has one cause: the link, which takes on its weight.
pub fn absorb_missing_hooks(findings: &mut Vec<Finding>) {
    let is_behind = |hook: &Finding, link: &Finding| match (&hook.path, &link.path) {
        (Some(script), Some(path)) => link.id == Id::LinkDead && script.starts_with(path),
        _ => false,
    };
    let hooks: Vec<_> = findings.extract_if(.., |finding| finding.id == Id::HookMissing).collect();
    let mut unexplained = Vec::new();
    for hook in hooks {
        let Some(link) = findings.iter_mut().find(|link| is_behind(&hook, link)) else {
            unexplained.push(hook);
            continue;
        };
        if hook.consequence < link.consequence {
            link.consequence = hook.consequence;
            link.message.truncate(link.message.len() - link.effect().len());
            link.message.push_str(hook.effect());
        }
    }
    findings.splice(..0, unexplained);
}
