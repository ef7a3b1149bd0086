//! The `deploy` section: a comparison, in words.

use std::path::Path;

use crate::claude::scripts::ScriptUse;
use crate::diagnostic::{Diagnostic, Impact, Remedy, Rule};
use crate::dotfiles::drift::{Change, Comparison, Difference};
use crate::model::shell::ShellLine;
use crate::model::text::some_of;
use crate::rules::machine::deploy as rules;

/// How one file is described, and how several are.
struct Wording {
    rule: &'static Rule,
    one: &'static str,
    many: &'static str,
}

const IN_FLIGHT: Wording = Wording {
    rule: &rules::IN_FLIGHT,
    one: "is being changed in the source, and is not deployed yet",
    many: "files are being changed in the source, and are not deployed yet",
};

const UNCOMPARED: Wording = Wording {
    rule: &rules::UNCHECKED,
    one: "comes from a template, a script, a submodule or a link, and is not compared",
    many: "paths come from templates, scripts, submodules or links, and are not compared",
};

/// `None` for an edit: each needs its own decision, so edits are never folded together.
fn wording(change: Change) -> Option<Wording> {
    let (rule, one, many) = match change {
        Change::Missing => (
            &rules::MISSING,
            "is in the source, but not deployed",
            "files are in the source, but not deployed",
        ),
        Change::Behind => {
            (&rules::BEHIND, "is older than its source", "files are older than their source")
        }
        Change::Mode => {
            (&rules::MODE, "has lost its execute bit", "files have lost their execute bit")
        }
        Change::Orphan => (
            &rules::ORPHAN,
            "was deleted from the source, but still loads",
            "files were deleted from the source, but still load",
        ),
        Change::Local => {
            (&rules::LOCAL, "is only on this machine", "paths are only on this machine")
        }
        Change::Edited => return None,
    };
    Some(Wording { rule, one, many })
}

/// `deploy` gives the command that mends a change.
pub fn check(comparison: &Comparison, deploy: impl Fn(Change) -> Remedy) -> Vec<Diagnostic> {
    let note = |wording: &Wording, relative: &Path, keys: &[String]| {
        let path = comparison.home.join(relative);
        let message = format!("{}{} {}", path.display(), in_brackets(keys), wording.one);
        let name = format!("{}{}", relative.display(), in_brackets(keys));
        wording.rule.about(&path, message).one_of("all", name, wording.many)
    };
    let finding = |difference: &Difference| {
        let Difference { relative, change, keys, .. } = difference;
        if let Some(hook) = &difference.needed_by {
            return still_needed(&comparison.home.join(relative), hook);
        }
        match wording(*change) {
            None => edited(comparison, difference),
            Some(_) if difference.in_flight => note(&IN_FLIGHT, relative, keys),
            Some(wording) if difference.is_deployable() => note(&wording, relative, keys)
                .with_impact(Impact::Outdated)
                .fixed_by(deploy(*change)),
            Some(wording) => note(&wording, relative, keys),
        }
    };
    let uncompared = comparison.uncompared.iter().map(|relative| note(&UNCOMPARED, relative, &[]));
    comparison.differences.iter().map(finding).chain(uncompared).collect()
}

fn still_needed(orphan: &Path, hook: &ScriptUse) -> Diagnostic {
    let message = format!(
        "{} was deleted from the source, but a {} hook still runs it; it stays until that hook goes",
        orphan.display(),
        hook.trigger
    );
    rules::ORPHAN.about(orphan, message).declared_at(&hook.span).with_impact(Impact::Outdated)
}

fn in_brackets(keys: &[String]) -> String {
    if keys.is_empty() { String::new() } else { format!(" ({})", some_of(keys)) }
}

fn edited(comparison: &Comparison, difference: &Difference) -> Diagnostic {
    let path = comparison.home.join(&difference.relative);
    let source = comparison.source_of(&difference.relative).map(|source| source.path.as_path());
    let compare = |source| Remedy::Show(ShellLine::new("diff -u").path(source).path(&path));
    let (fault, remedy) = match (source, &comparison.history_gap) {
        (None, _) => (
            "was edited here, and deleted from the source".to_owned(),
            compare(Path::new("/dev/null")),
        ),
        (Some(_), _) if !path.is_file() => {
            let obstacle = path.ancestors().find(|part| part.exists()).unwrap_or(&path);
            (
                format!("cannot be deployed while {} is in its way", obstacle.display()),
                Remedy::inspect(obstacle),
            )
        }
        (Some(source), Some(gap)) => {
            (format!("differs from its source, and may be an edit ({gap})"), compare(source))
        }
        (Some(source), None) => ("was edited here".to_owned(), compare(source)),
    };
    let choice = "keep it in the source, or drop it with bob deploy --overwrite";
    let message = format!("{}{} {fault}; {choice}", path.display(), in_brackets(&difference.keys));
    rules::EDITED.about(&path, message).with_impact(Impact::Outdated).fixed_by(remedy)
}
