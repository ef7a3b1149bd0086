//! Hooks as items. However its path is spelt, a hook is known by its script, its event and its matcher.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::digest;
use super::model::{Item, Kind};
use crate::claude::Session;
use crate::claude::hooks::{Hook, Owner};
use crate::claude::shell::expand::{ShellVariables, without_shell};
use crate::claude::shell::plan::{self, Wanted};
use crate::model::path::name_of;
use crate::model::text::{MASK, mask_secrets, shortened};
use crate::system::read;

/// Claude Code runs equal hooks once, so each stands once.
pub fn distinct<'a>(hooks: impl Iterator<Item = &'a Hook>) -> impl Iterator<Item = &'a Hook> {
    let mut seen = HashSet::new();
    hooks.filter(move |hook| seen.insert((hook.identity(), hook.matcher_text())))
}

pub fn item(session: &Session<'_>, hook: &Hook) -> Item {
    let context = session.context();
    let scripts = own_scripts(session, hook);
    let program = digest::portable(context, &hook.program().replace(['"', '\''], ""));
    let (runs, content) = match scripts.first() {
        Some(script) => {
            let contents = scripts.iter().map(|script| digest::of_file(context, script));
            (name_of(script), contents.collect())
        }
        None if hook.launch.is_none() => {
            (program.trim_matches(['(', ')']).to_owned(), prompt(hook))
        }
        None => {
            let last = program.split(' ').rfind(|word| *word != MASK).unwrap_or_default();
            (name_of(Path::new(last)), String::new())
        }
    };
    let matcher = Some(hook.matcher_text()).filter(|matcher| *matcher != "*").unwrap_or_default();
    // A matcher with brackets may be a permission rule in the wrong place.
    let selects = match matcher.is_empty() || matcher.contains('(') {
        true => hook.event.name.to_owned(),
        false => format!("{} {}", hook.event.name, shortened(&mask_secrets(matcher), 40)),
    };
    let condition = digest::portable(context, hook.condition_text().unwrap_or_default());
    let timeout = hook.timeout.as_ref().map(|timeout| timeout.value).unwrap_or_default();
    let essence = [
        hook.handler.to_owned(),
        content,
        mask_secrets(matcher),
        mask_secrets(&condition),
        format!("{timeout} {} {}", hook.is_async, hook.blocks_on_failure),
    ];
    let name = format!("{} ({selects})", shortened(&runs, 80));
    Item {
        protects: hook.can_block() && hook.owner != Owner::Extension,
        ..Item::new(Kind::Hook, name, digest::of(&essence.join("\n")))
    }
}

fn prompt(hook: &Hook) -> String {
    if hook.handler == "http" { String::new() } else { mask_secrets(&hook.target) }
}

/// The files of the user's or of its plugin that it runs. What the system provides differs by machine.
fn own_scripts(session: &Session<'_>, hook: &Hook) -> Vec<PathBuf> {
    let Some(launch) = &hook.launch else { return Vec::new() };
    let context = session.context();
    let variables = ShellVariables::new(session, hook.plugin_root());
    let folders = [hook.plugin_root(), Some(&context.home), Some(&context.user_home)];
    // A path with a space that leads nowhere may be a whole command line in quotes.
    let is_own = |path: &PathBuf| {
        let inside = folders.iter().flatten().find_map(|folder| path.strip_prefix(folder).ok());
        inside.is_some_and(|inside| {
            !inside.to_string_lossy().contains(char::is_whitespace) || read::is_present(path)
        })
    };
    let needs = plan::plan(variables, &launch.script(without_shell)).needs.into_iter();
    let script = |target| match target {
        Wanted::Direct(path) | Wanted::Behind(path, _) => Some(path),
        _ => None,
    };
    needs.filter_map(|need| script(need.target)).filter(is_own).collect()
}
