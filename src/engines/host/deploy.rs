//! The `deploy` section: a comparison, in words.

use crate::claude::facts::files::SETTINGS;
use crate::diagnostic::Location;
use crate::diagnostic::{Diagnostic, Impact, Remedy, Rule};
use crate::dotfiles::drift::{Change, Comparison, Difference, Hold};
use crate::dotfiles::merge::{Merge, Relation};
use crate::dotfiles::source::Source;
use crate::model::redacted::redacted;
use crate::model::shell::ShellLine;
use crate::model::text::some_of;
use crate::rules::machine::deploy as rules;
use crate::system::files::Files;
use std::path::Path;

/// How one file is described, and how several are.
struct Wording(&'static Rule, &'static str, &'static str);

const IN_FLIGHT: Wording = Wording(
    &rules::IN_FLIGHT,
    "is being changed in the source, and is not deployed yet",
    "files are being changed in the source, and are not deployed yet",
);
const FORGOTTEN: Wording = Wording(
    &rules::LOCAL,
    "is no longer managed by chezmoi, and stays on this machine",
    "files are no longer managed by chezmoi, and stay on this machine",
);
const UNCOMPARED: Wording = Wording(
    &rules::UNCHECKED,
    "comes from a template, a script, a submodule or a link, and is not compared",
    "paths come from templates, scripts, submodules or links, and are not compared",
);
const UNRENDERED: Wording = Wording(
    &rules::UNCHECKED,
    "is not here, and comes from a template or a script that only chezmoi can run",
    "paths are not here, and come from templates or scripts that only chezmoi can run",
);

/// `None` for an edit: each needs its own decision, so edits are never folded together.
fn wording(change: Change) -> Option<Wording> {
    Some(match change {
        Change::Missing => Wording(
            &rules::MISSING,
            "is in the source, but not deployed",
            "files are in the source, but not deployed",
        ),
        Change::Behind => {
            Wording(&rules::BEHIND, "is older than its source", "files are older than their source")
        }
        Change::Mode => {
            Wording(&rules::MODE, "has lost its execute bit", "files have lost their execute bit")
        }
        Change::Unlinked => Wording(
            &rules::UNLINKED,
            "is a copy, and no longer a symlink",
            "files are copies, and no longer symlinks",
        ),
        Change::Orphan => Wording(
            &rules::ORPHAN,
            "was deleted from the source, but still loads",
            "files were deleted from the source, but still load",
        ),
        Change::Local => {
            Wording(&rules::LOCAL, "is only on this machine", "paths are only on this machine")
        }
        Change::Edited => return None,
    })
}

/// `deploy` gives the command that mends a change.
pub fn check(
    files: &Files,
    source: &Source,
    comparison: &Comparison,
    deploy: impl Fn(Change) -> Remedy,
) -> Vec<Diagnostic> {
    let note =
        |Wording(rule, one, many): &Wording, relative: &Path, keys: &[String], more: &str| {
            let path = comparison.home.join(relative);
            let message = redacted!("{}{} {one}{more}", path.display(), in_brackets(keys));
            let name = format!("{}{}", relative.display(), in_brackets(keys));
            rule.about(&path, message).one_of(format!("{one}{more}"), name, format!("{many}{more}"))
        };
    // A hook may be waiting for one of these.
    let mut unrendered: Vec<_> =
        comparison.generated.keys().map(|it| comparison.home.join(it)).collect();
    unrendered.retain(|path| !files.is_present(path) && names_in_holds(comparison, path));
    let finding = |difference: &Difference| {
        let Difference { relative, change, keys, hold, .. } = difference;
        if let Some(secret) = &difference.secret {
            return withheld(comparison, difference, secret);
        }
        let Some(wording) = wording(*change) else { return edited(files, comparison, difference) };
        match hold {
            Some(Hold::Forgotten) => {
                note(&FORGOTTEN, relative, keys, "").help("remove it by hand if it should go")
            }
            Some(Hold::Harmful(_)) if difference.in_flight => note(&IN_FLIGHT, relative, keys, ""),
            Some(hold @ Hold::Harmful(_)) if source.is_trusted() && !unrendered.is_empty() => {
                let held =
                    note(&wording, relative, keys, &format!(", and is left alone because {hold}"));
                let render =
                    ShellLine::new("chezmoi apply").syntax("--parent-dirs").paths(&unrendered);
                held.with_impact(Impact::Outdated).with_remedy(Remedy::Run(render))
            }
            Some(hold) => {
                let held =
                    note(&wording, relative, keys, &format!(", and is left alone because {hold}"));
                shown(
                    files,
                    held.with_impact(Impact::Outdated),
                    hold,
                    source,
                    &comparison.home.join(relative),
                )
            }
            None if difference.in_flight => note(&IN_FLIGHT, relative, keys, ""),
            None if *change == Change::Local => {
                note(&wording, relative, keys, "").help("bob keep --all adds that to the source")
            }
            None => note(&wording, relative, keys, "")
                .with_impact(Impact::Outdated)
                .with_remedy(deploy(*change)),
        }
    };
    let uncompared =
        comparison.uncompared.iter().chain(comparison.generated.keys()).map(|relative| {
            let is_unrendered = comparison.generated.contains_key(relative)
                && !files.is_present(&comparison.home.join(relative));
            note(if is_unrendered { &UNRENDERED } else { &UNCOMPARED }, relative, &[], "")
        });
    let mut differences: Vec<_> = comparison.differences.iter().collect();
    differences.sort_by_key(|difference| difference.change);
    differences
        .into_iter()
        .map(finding)
        .chain(uncompared)
        .chain(detached(comparison))
        .chain(unused(source, comparison))
        .collect()
}

fn names_in_holds(comparison: &Comparison, path: &Path) -> bool {
    let (path, deltas) = (path.to_string_lossy(), comparison.settings().map(|it| &it.deltas));
    deltas
        .into_iter()
        .flatten()
        .any(|delta| delta.harm.as_ref().is_some_and(|harm| harm.contains(&*path)))
}

/// Gives a held change the command that shows why it is held.
fn shown(
    files: &Files,
    finding: Diagnostic,
    hold: &Hold,
    source: &Source,
    path: &Path,
) -> Diagnostic {
    let remedy = match hold {
        Hold::Unfinished(_) => {
            Remedy::Show(ShellLine::new("git -C").path(&source.root).syntax("status"))
        }
        Hold::NotUtf8 => Remedy::edit(path, 1),
        Hold::Unwritable(_) => Remedy::inspect(
            path.ancestors().skip(1).find(|folder| files.is_present(folder)).unwrap_or(path),
        ),
        Hold::Emptied | Hold::ConflictMarkers | Hold::Harmful(_) | Hold::Forgotten => {
            Remedy::Show(ShellLine::new("bob diff").path(path))
        }
    };
    finding.with_remedy(remedy)
}

/// Settings that are a copy among symlinks, and differ only in what stays on this machine.
fn detached(comparison: &Comparison) -> Option<Diagnostic> {
    let relative = Path::new(SETTINGS);
    let merge = comparison.merges.get(relative).filter(|_| comparison.at(relative).is_empty())?;
    let link = merge.link.as_ref().filter(|link| link.target.is_relative())?;
    let message = redacted!(
        "{} is a copy, and no longer a symlink, so git pull does not reach it",
        link.path.display()
    );
    Some(rules::DETACHED.about(&link.path, message).help("run bob deploy after each pull"))
}

fn unused(source: &Source, comparison: &Comparison) -> Option<Diagnostic> {
    let tree = &source.tree.as_ref()?.folder;
    let names: Vec<_> = comparison.unused.iter().map(|entry| entry.display()).collect();
    let message = redacted!(
        "nothing in {} uses these parts of the source, so they are not deployed: {}",
        comparison.home.display(),
        some_of(&names)
    );
    // The root of a repository has much that is its own.
    let is_expected =
        *tree == source.root && !comparison.unused.iter().any(|entry| entry.ends_with("CLAUDE.md"));
    Some(rules::UNUSED.about(&tree.join(comparison.unused.first()?), message).quiet_if(is_expected))
}

fn in_brackets(keys: &[String]) -> String {
    if keys.is_empty() { String::new() } else { format!(" ({})", some_of(keys)) }
}

fn withheld(comparison: &Comparison, difference: &Difference, secret: &Location) -> Diagnostic {
    let path = comparison.home.join(&difference.relative);
    let message = redacted!(
        "{secret} seems to hold a secret, so bob keep leaves that change on this machine"
    );
    let diagnostic = rules::WITHHELD.about(&path, message).one_of(
        "",
        secret,
        "places seem to hold secrets, so bob keep leaves those changes on this machine",
    );
    diagnostic
        .help("remove the secret, or read it from a variable that your shell sets")
        .with_remedy(Remedy::edit(&secret.path, secret.line.unwrap_or(1)))
}

fn edited(files: &Files, comparison: &Comparison, difference: &Difference) -> Diagnostic {
    let path = comparison.home.join(&difference.relative);
    let mut remedy = Remedy::Show(ShellLine::new("bob diff").path(&path));
    if let Some(new) = &difference.renamed_to {
        let message = redacted!(
            "{} was renamed here to {}, and the source has the old name",
            path.display(),
            new.display()
        );
        let finding = rules::EDITED.about(&path, message).with_impact(Impact::Outdated);
        return (finding.with_remedy(Remedy::Show(ShellLine::new("bob diff"))))
            .help("bob keep --all renames it there too")
            .one_of(
                "renamed",
                difference.relative.display(),
                "files were renamed here, and the source has their old names",
            );
    }
    let merge = comparison.merges.get(&difference.relative);
    let fault = match (merge, &comparison.history_gap) {
        (None, _) if comparison.source_of(&difference.relative).is_none() => {
            "was edited here, and deleted from the source".to_owned()
        }
        (None, _) => {
            let obstacle = path.ancestors().find(|part| files.is_present(part)).unwrap_or(&path);
            remedy = Remedy::inspect(obstacle);
            format!("cannot be deployed while {} is in its way", obstacle.display())
        }
        (Some(_), Some(gap)) if difference.is_conflict => {
            format!("differs from the source, and may be an edit ({gap})")
        }
        (Some(Merge { relation: Relation::Conflict { base: None }, .. }), _) => {
            "has little in common with any version in the source".to_owned()
        }
        _ if difference.is_conflict => {
            "was changed both here and in the source, and the changes conflict".to_owned()
        }
        (Some(merge), _) if merge.link.is_some() => {
            "was edited here, and is not a symlink into the source as its neighbours are".to_owned()
        }
        _ => "was edited here, and the source lacks the edit".to_owned(),
    };
    let message = redacted!("{}{} {fault}", path.display(), in_brackets(&difference.keys));
    let finding = rules::EDITED.about(&path, message).help(
        match difference.keys.is_empty() || difference.is_conflict {
            true => "bob keep brings it into the source; bob deploy --overwrite drops it",
            false => "bob keep brings it into the source",
        },
    );
    finding.with_impact(Impact::Outdated).with_remedy(remedy)
}
