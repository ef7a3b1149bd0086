//! Dead links, and where each was probably meant to lead.

use std::path::{Component, Path, PathBuf};

use super::inventory::{Inventory, Link};
use crate::model::finding::{Consequence, Finding, Id, Remedy};
use crate::model::path::{by_spelling, folder_of};
use crate::system::context::Context;
use crate::system::read;

pub fn check(context: &Context, folder: &Path, inventory: &Inventory) -> Vec<Finding> {
    let dead = inventory.links.iter().filter(|link| read::is_dead_link(&link.path));
    dead.filter_map(|link| dead_link(context, folder, link)).collect()
}

fn dead_link(context: &Context, folder: &Path, Link { path, vendored }: &Link) -> Option<Finding> {
    let written = path.read_link().ok()?;
    // The system resolves a relative link from where it physically is, not from how it was reached.
    let target = by_spelling(&read::physical(folder_of(path)).join(&written));
    let intended =
        [Some(by_spelling(&folder_of(path).join(&written))), under_this_home(context, &target)]
            .into_iter()
            .flatten()
            .find(|candidate| candidate.exists());
    let (hint, remedy) = match intended {
        Some(found) => (
            format!(" (it is at {})", found.display()),
            Remedy::Link { link: path.clone(), target: found },
        ),
        None => (String::new(), Remedy::RemoveLink(path.clone())),
    };
    let loops = read::is_present(&target) && !target.exists();
    let fault = if loops {
        "a chain of links that leads nowhere".to_owned()
    } else {
        format!("a dead link to {}", target.display())
    };
    let message = format!("{} is {fault}{hint}; it does not load", path.display());
    let consequence = match path.file_name().and_then(|name| name.to_str()) {
        Some("settings.json" | "settings.local.json") => Consequence::SettingsDropped,
        _ => Consequence::NotLoaded,
    };
    let finding =
        Finding::drift(Id::LinkDead, consequence, message, remedy).at(path).note_if(*vendored);
    let absent = folder_of(&target).ancestors().take_while(|ancestor| !ancestor.exists()).last();
    Some(match absent {
        Some(absent) => finding.one_of(
            absent.to_string_lossy(),
            path.strip_prefix(folder).unwrap_or(path).to_string_lossy(),
            format!(
                "links lead into {}, which is not there, so they do not load",
                absent.display()
            ),
        ),
        None => finding,
    })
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
            link.message = with_effect_of(&link.message, &hook.message);
        }
    }
    findings.splice(..0, unexplained);
}

/// Messages end in `; what follows`.
fn with_effect_of(message: &str, other: &str) -> String {
    match (message.rsplit_once("; "), other.rsplit_once("; ")) {
        (Some((fault, _)), Some((_, effect))) => format!("{fault}; {effect}"),
        _ => message.to_owned(),
    }
}
