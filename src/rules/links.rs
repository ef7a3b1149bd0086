//! Dead links, and where each was probably meant to lead.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::Check;
use super::hooks::start;
use crate::claude::folder::ConfigFolder;
use crate::claude::inventory::AuthoredPath;
use crate::claude::{is_provided, under_this_home};
use crate::diagnostic::{Diagnostic, Fix, HostSection, Impact, Op, Remedy, Safety};
use crate::model::path::{common_folder, folder_of, normalize_lexically, relative_path};
use crate::project::Machine;
use crate::system::files::Files;
use crate::system::git::{self, Repo};

rules! { Symlinks;
    DEAD = "link-dead" {
        summary: "A symlink leads nowhere",
        explanation: "What it stands for does not load, and no error shows. A note inside someone else's checkout.",
        fix: "`bob fix` points it at the intended target where that is found; `bob fix link-dead` removes it otherwise. \
            It never removes `settings.json`, a symlink that git tracks, or several into one absent folder, which \
            may be a disk that is not mounted.",
        fires: [Symlink("~/.claude/skills/pdf", "../../dotfiles/pdf")],
        sound: [File("~/dotfiles/pdf/SKILL.md", "---\ndescription: Reads PDFs.\n---\n")],
    }
}

/// A dead link, and where it physically leads.
struct Dead<'a> {
    link: &'a AuthoredPath,
    written: PathBuf,
    target: PathBuf,
}

pub(super) fn check_folder(check: &mut Check<'_>, config: &ConfigFolder) {
    let machine = check.machine;
    let (folder, inventory) = (&config.path, config.inventory());
    check.cannot_read(HostSection::Links, &inventory.errors);
    let resolve = |link: &'_ AuthoredPath| {
        let written = check
            .setup
            .context()
            .files
            .link_target(&link.path)
            .filter(|_| check.setup.context().files.is_dead_link(&link.path))?;
        // The system resolves a relative link from where it is, not from how it was reached.
        Some((
            normalize_lexically(
                &check.setup.context().files.real_path(folder_of(&link.path)).join(&written),
            ),
            written,
        ))
    };
    let dead: Vec<_> = inventory
        .links
        .iter()
        .filter_map(|link| resolve(link).map(|(target, written)| Dead { link, written, target }))
        .collect();
    let absent =
        absent_folders(&check.setup.context().files, dead.iter().map(|dead| dead.target.as_path()));
    let list =
        Remedy::list_dead(&dead.iter().map(|dead| dead.link.path.as_path()).collect::<Vec<_>>());
    let finding = |dead: &Dead<'_>| {
        let name = dead.link.path.strip_prefix(folder).unwrap_or(&dead.link.path);
        let shared = absent.get(dead.target.as_path());
        let is_one_of_many = shared.is_some_and(|(_, links)| *links > 1);
        let mut finding = dead_link(machine, config, dead, name, is_one_of_many);
        let Some((absent, _)) = shared else { return finding };
        if is_one_of_many && finding.fix.is_none() {
            finding.remedy = Some(list.clone());
        }
        let plural = format!(
            "links lead into {}, which is not there, so they do not load",
            absent.display()
        );
        finding.one_of(absent.to_string_lossy(), name.to_string_lossy(), plural)
    };
    check.report_all(dead.iter().map(finding));
}

/// For each path in a folder that does not exist: the deepest absent folder that it shares with all
/// others under the same topmost one, and how many those are.
pub(super) fn absent_folders<'a>(
    files: &Files,
    paths: impl Iterator<Item = &'a Path>,
) -> HashMap<PathBuf, (PathBuf, usize)> {
    let mut groups: HashMap<&Path, BTreeSet<&Path>> = HashMap::new();
    for path in paths {
        if let Some(topmost) = folder_of(path)
            .ancestors()
            .take_while(|folder| files.presence(folder).is_surely_absent())
            .last()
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

/// Where the link was probably meant to lead.
fn meant_target(machine: &Machine<'_>, config: &ConfigFolder, dead: &Dead<'_>) -> Option<PathBuf> {
    let (context, path) = (machine.context, &dead.link.path);
    let checkout = config.project.as_deref().or_else(|| Some(&machine.source()?.root));
    // The checkout may have moved, or lie elsewhere on the machine where the link was made.
    let in_checkout = checkout.into_iter().flat_map(|root| {
        let old_roots = dead.target.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev();
        old_roots.filter_map(move |old| {
            let inside = dead.target.strip_prefix(old).ok()?;
            let is_telling = old.file_name() == root.file_name() || inside.iter().count() > 2;
            (is_telling && !context.files.is_present(old)).then(|| root.join(inside))
        })
    });
    // A clone chooses where its links lead, and must not get one pointed at the user's private files.
    let is_fit = |candidate: &PathBuf| {
        (config.project.as_ref())
            .is_none_or(|root| candidate.starts_with(root) || is_provided(context, candidate))
    };
    let nearby = [
        Some(normalize_lexically(&folder_of(path).join(&dead.written))),
        under_this_home(context, &dead.target),
    ];
    nearby
        .into_iter()
        .flatten()
        .chain(in_checkout)
        .find(|candidate| context.files.presence(candidate).is_surely_there() && is_fit(candidate))
}

/// Why a dead link has to stay.
fn reason_to_keep(
    machine: &Machine<'_>,
    config: &ConfigFolder,
    link: &Path,
) -> Option<&'static str> {
    if link == config.path
        || link.ends_with("settings.json")
        || link.ends_with("settings.local.json")
    {
        return Some("it may lead to a disk that is not mounted");
    }
    let real = machine.context.files.real_path(folder_of(link)).join(link.file_name()?);
    let is_tracked = |repo: Repo| {
        let inside = real.strip_prefix(&repo.root).unwrap_or(&real);
        repo.tracks(machine.context, inside).unwrap_or(true)
    };
    let repo = Repo::around(machine.context, folder_of(&real));
    repo.map_or(true, |repo| repo.is_some_and(is_tracked))
        .then_some("git tracks it, so it may work elsewhere")
}

/// `name` is the link's path inside its folder.
fn dead_link(
    machine: &Machine<'_>,
    config: &ConfigFolder,
    dead: &Dead<'_>,
    name: &Path,
    is_one_of_many: bool,
) -> Diagnostic {
    let Dead { link, target, .. } = dead;
    let path = &link.path;
    let (hint, fix) = match meant_target(machine, config, dead) {
        Some(found) => {
            // Inside one checkout a relative link holds on every machine.
            let folder = machine.context.files.real_path(folder_of(path));
            let is_shared = git::root_above(&machine.context.files, &folder)
                .is_some_and(|root| found.starts_with(root));
            let target = if is_shared { relative_path(&folder, &found) } else { found.clone() };
            (
                format!(" (it is at {})", found.display()),
                Some(Fix::safe(Op::Link { link: path.clone(), target })),
            )
        }
        // Their folder may be on a disk that is not mounted.
        None if is_one_of_many => (String::new(), None),
        None => match reason_to_keep(machine, config, path) {
            Some(reason) => (format!(" ({reason})"), None),
            None => {
                (String::new(), Some(Fix::new(Safety::WhenNamed, Op::RemoveLink(path.clone()))))
            }
        },
    };
    let fault = match machine.context.files.is_present(target) {
        true => "a chain of links that leads nowhere".to_owned(),
        false => format!("a dead link to {}", target.display()),
    };
    let is_skill_data =
        name.starts_with("skills") && name.components().count() > 2 && !name.ends_with("SKILL.md");
    let (impact, effect) = match name.to_str() {
        Some("settings.json" | "settings.local.json") => (Impact::FileDropped, "it does not load"),
        _ if is_skill_data => (Impact::Outdated, "its skill cannot use it"),
        _ => (Impact::NotLoaded, "it does not load"),
    };
    let message = format!("{} is {fault}{hint}", path.display());
    DEAD.about(path, message)
        .so(impact, effect)
        .with_remedy(Remedy::inspect(path))
        .with_fix(fix)
        .note_if(link.vendored)
}

/// Whether `other` is about a script that is missing because it lies behind the dead `link`.
pub(super) fn explains(link: &Diagnostic, other: &Diagnostic) -> bool {
    let is_behind = |(script, link): (&PathBuf, &PathBuf)| script.starts_with(link);
    *link.rule == DEAD
        && *other.rule == start::MISSING
        && other.subject.as_ref().zip(link.subject.as_ref()).is_some_and(is_behind)
}

/// Such a hook and its link have one cause: the link, which takes on the hook's effect.
pub(super) fn absorb_missing_scripts(diagnostics: &mut Vec<Diagnostic>) {
    let mut links: Vec<_> =
        diagnostics.extract_if(.., |diagnostic| *diagnostic.rule == DEAD).collect();
    diagnostics.retain(|hook| {
        let Some(link) = links.iter_mut().find(|link| explains(link, hook)) else { return true };
        if hook.is_drift() && hook.impact <= link.impact {
            (link.impact, link.effect) = (hook.impact, hook.effect.clone());
        }
        link.related.extend(hook.span.clone().map(|span| (span, "this needs it")));
        false
    });
    diagnostics.append(&mut links);
}
