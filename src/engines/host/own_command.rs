//! The user's own way to deploy, where it is safe to offer.

use crate::claude::facts::files::SETTINGS;
use crate::dotfiles::base::Bases;
use crate::dotfiles::drift::{Change, Comparison};
use crate::dotfiles::merge::ChangedIn;
use crate::dotfiles::source::Source;
use crate::model::shell::ShellLine;
use crate::system::context::Context;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const OWN_SCRIPT: &str = "scripts/deploy.sh";

pub enum OwnCommand {
    None,
    Offered(ShellLine),
    /// It was run for this very state, and nothing has changed since.
    Ineffective,
}

pub fn find(context: &Context, source: &Source, comparison: &Comparison) -> OwnCommand {
    // It may overwrite anything, so it is offered only when everything is known to be safe to replace.
    let lags = comparison.differences.iter().any(|found| found.is_deployable());
    let Some(tree) = source
        .tree
        .as_ref()
        .filter(|_| lags && source.is_trusted() && comparison.is_safe_to_overwrite())
    else {
        return OwnCommand::None;
    };
    let script = source.root.join(OWN_SCRIPT);
    let command = match &tree.chezmoi {
        Some(chezmoi) if chezmoi.is_default => {
            chezmoi_apply(context, ShellLine::new("chezmoi"), comparison)
        }
        Some(_) => chezmoi_apply(
            context,
            ShellLine::new("chezmoi --source").path(&source.root),
            comparison,
        ),
        None if context.files.is_executable(&script) => Some(ShellLine::running(&script)),
        None => context.files.is_present(&script).then(|| ShellLine::new("bash").path(&script)),
    };
    let Some(command) = command else { return OwnCommand::None };
    let saved_for = Bases::of(context, &tree.folder).ok().and_then(|bases| bases.saved_for);
    if saved_for.is_some_and(|lag| lag == comparison.lag_digest(&context.files)) {
        return OwnCommand::Ineffective;
    }
    // The last part records what was deployed, and mends whatever the command has left.
    OwnCommand::Offered(ShellLine::all([
        ShellLine::new("bob deploy --save-only"),
        command,
        ShellLine::new("bob deploy"),
    ]))
}

/// Only for the paths that lag. Applied to the whole home, chezmoi would also empty `exact_` folders
/// of local files, and render templates over files that it has never written.
fn chezmoi_apply(
    context: &Context,
    chezmoi: ShellLine,
    comparison: &Comparison,
) -> Option<ShellLine> {
    const MOST_TARGETS: usize = 12;
    context.find_program(Path::new("chezmoi"))?;
    // chezmoi does not make the folders above a target.
    let target = |relative: &PathBuf| {
        let path = context.home.join(relative);
        let is_absent =
            |part: &&Path| part.starts_with(&context.home) && !context.files.is_present(part);
        path.ancestors().take_while(is_absent).last().unwrap_or(&path).to_owned()
    };
    let lagging = comparison.differences.iter().filter(|difference| {
        difference.is_deployable() && difference.change != Change::Orphan && !difference.in_flight
    });
    let mut targets: BTreeSet<_> = lagging.map(|difference| target(&difference.relative)).collect();
    let writes_settings = targets.contains(&context.home.join(SETTINGS));
    if writes_settings {
        // New settings may name a script that only chezmoi can render.
        let is_absent =
            |relative: &&PathBuf| !context.files.is_present(&context.home.join(relative));
        targets.extend(comparison.generated.keys().filter(is_absent).map(target));
    }
    let drops_local_keys = writes_settings
        && comparison.has_setting(|delta| delta.origin == ChangedIn::Local && delta.here.is_some());
    // Without input chezmoi stops at a file that has changed since it wrote it.
    ((1..=MOST_TARGETS).contains(&targets.len()) && !drops_local_keys)
        .then(|| chezmoi.syntax("apply --no-tty").paths(targets).syntax("</dev/null"))
}
