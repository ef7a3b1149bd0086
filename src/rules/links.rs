//! Dead links, and where each was probably meant to lead.

use std::path::{Path, PathBuf};

use super::Check;
use super::hooks::start;
use crate::claude::folder::ConfigFolder;
use crate::claude::links::DeadLink;
use crate::claude::links::Outlook;
use crate::diagnostic::{Diagnostic, Fix, HostSection, Impact, Op, Remedy, Safety};
use crate::model::redacted::Redacted;
use crate::model::redacted::redacted;
use crate::rules::absent::absent_folders;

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

pub(super) fn check_folder(check: &mut Check<'_>, config: &ConfigFolder) {
    check.cannot_read(HostSection::Links, &config.inventory().errors);
    let dead = check.setup.dead_links(config);
    let absent = absent_folders(
        dead.iter().filter_map(|link| Some((&*link.target, link.absent_folder.as_deref()?))),
    );
    let list = Remedy::list_dead(&dead.iter().map(|link| link.path.as_path()).collect::<Vec<_>>());
    for link in &dead {
        let name = link.path.strip_prefix(&config.path).unwrap_or(&link.path);
        let shared = absent.get(&link.target).filter(|_| check.setup.any_clone().is_none());
        let is_one_of_many = shared.is_some_and(|(_, links)| *links > 1);
        let mut finding = dead_link(link, name, is_one_of_many);
        if is_one_of_many && finding.fix.is_none() {
            finding.remedy = Some(list.clone());
        }
        if let Some((absent, _)) = shared {
            let plural = redacted!(
                "links lead into {}, which is not there, so they do not load",
                absent.display()
            );
            finding = finding.one_of(absent.display(), name.display(), plural);
        }
        check.report(finding);
    }
}

/// `name` is the link's path inside its folder.
fn dead_link(link: &DeadLink, name: &Path, is_one_of_many: bool) -> Diagnostic {
    let (path, target) = (link.path.display(), link.target.display());
    let is_dead = |hint: Redacted| {
        if link.is_chain {
            redacted!("{path} is a chain of links that leads nowhere{hint}")
        } else {
            redacted!("{path} is a dead link to {target}{hint}")
        }
    };
    let message = match &link.outlook {
        Outlook::Repairable { found, .. } => is_dead(redacted!(" (it is at {})", found.display())),
        Outlook::Essential if !is_one_of_many => {
            is_dead(" (it may lead to a disk that is not mounted)".into())
        }
        Outlook::Tracked if !is_one_of_many => {
            is_dead(" (git tracks it, so it may work elsewhere)".into())
        }
        Outlook::Essential | Outlook::Tracked | Outlook::Removable => is_dead("".into()),
        Outlook::IntoPersonalHome => {
            redacted!("{path} leads into one person's home folder, which other machines lack")
        }
        Outlook::OutOfRepository => redacted!("{path} leads out of the repository"),
        Outlook::OnlyInThisClone => {
            redacted!("{path} leads to its target by a path that only this clone has")
        }
        Outlook::NotInGit => redacted!("{path} leads to {target}, which is not in git"),
    };
    let fix = match &link.outlook {
        Outlook::Repairable { written, .. } => {
            Some(Fix::safe(Op::Link { link: link.path.clone(), target: written.clone() }))
        }
        // The folder of many may be on a disk that is not mounted.
        Outlook::Removable if !is_one_of_many => {
            Some(Fix::new(Safety::WhenNamed, Op::RemoveLink(link.path.clone())))
        }
        _ => None,
    };
    let is_skill_data =
        name.starts_with("skills") && name.components().count() > 2 && !name.ends_with("SKILL.md");
    let (impact, effect) = match name.to_str() {
        Some("settings.json" | "settings.local.json") => (Impact::FileDropped, "it does not load"),
        _ if is_skill_data => (Impact::Outdated, "its skill cannot use it"),
        _ => (Impact::NotLoaded, "it does not load"),
    };
    let diagnostic =
        DEAD.about(&link.path, message).with_remedy(Remedy::inspect(&link.path)).with_fix(fix);
    if matches!(link.outlook, Outlook::OutOfRepository) {
        return diagnostic.with_impact(impact).note();
    }
    diagnostic.so(impact, effect).note_if(link.vendored)
}

/// Whether `other` is about a script that is missing because it lies behind the dead `link`.
pub fn explains(link: &Diagnostic, other: &Diagnostic) -> bool {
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
