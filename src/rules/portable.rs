//! Which results of the one check hold on any machine.

use super::hooks::start;
use super::{layers, links, mcp, plugins, settings};
use crate::claude::inventory::is_installed;
use crate::diagnostic::{Diagnostic, Remedy, Rule};
use crate::model::path::{folder_of, normalize_lexically};
use crate::project::AnyClone;

/// As notes, these say only that something is not in the repository: a variable, a plugin, an
/// agent, or one person's trust.
static NOTES_ABOUT_A_MACHINE: [&Rule; 6] = [
    &layers::UNTRUSTED,
    &mcp::VARIABLE_UNSET,
    &plugins::MISSING,
    &settings::AGENT_MISSING,
    &settings::STYLE_MISSING,
    &start::UNCHECKED,
];

/// `diagnostic` as it holds for every clone, if it does.
pub(super) fn in_any(clone: &AnyClone<'_>, diagnostic: Diagnostic) -> Option<Diagnostic> {
    let file = diagnostic.declared_in().filter(|file| file.starts_with(&clone.files.root))?;
    if !clone.files.has_name(file)
        || !diagnostic.is_drift() && NOTES_ABOUT_A_MACHINE.contains(&diagnostic.rule)
    {
        return None;
    }
    if *diagnostic.rule != links::DEAD {
        return Some(diagnostic);
    }
    let written = clone.files.disk.link_target(file)?;
    let target = normalize_lexically(&clone.files.disk.real_path(folder_of(file)).join(&written));
    let personal = written.to_str().and_then(|written| clone.homes.named_in(written));
    let (place, is_certain) = match personal {
        Some(_) => ("into one person's home folder, which other machines lack".into(), true),
        None if clone.files.is_optional(&target) => return None,
        None if !target.starts_with(&clone.files.root) => ("out of the repository".into(), false),
        None if target.iter().any(is_installed) => return None,
        None if clone.files.has(&clone.files.disk.real_path(&target)) => {
            ("to its target by a path that only this clone has".into(), true)
        }
        None => (format!("to {}, which is not in git", target.display()), true),
    };
    let mut link = links::DEAD.about(file, format!("{} leads {place}", file.display()));
    (link.impact, link.remedy) = (diagnostic.impact, Some(Remedy::inspect(file)));
    link.effect = diagnostic.effect.filter(|_| is_certain);
    Some(link.note_if(!is_certain || !diagnostic.certain))
}
