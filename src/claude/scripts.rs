//! The scripts that hooks and helpers run, and those that these source or start.

use std::path::{Path, PathBuf};

use super::facts::HELPERS;
use super::folder::ConfigFolder;
use super::hooks::{self, Owner};
use super::launch::Launch;
use super::settings::SettingsFile;
use super::start::expand::ShellVariables;
use super::start::plan::{self, Follow, Need, Tested};
use super::{Home, LayerKind, Place, Session};
use crate::syntax::source::Span;

#[derive(Clone, Debug)]
pub struct ScriptUse {
    pub script: PathBuf,
    /// An event, or a key such as `statusLine`.
    pub trigger: &'static str,
    /// The top-level settings key that declares it; `None` in front matter.
    pub settings_key: Option<&'static str>,
    pub span: Span,
    /// The text of the command that leads to it.
    pub command: String,
}

pub fn in_home(home: &Home<'_>) -> Vec<ScriptUse> {
    let files = home.settings().iter().map(|file| &**file);
    used(&Session::new(home, None), files, [&home.folder])
}

/// Those of a project's own files, and of the managed settings.
pub fn in_project(home: &Home<'_>, root: &Path) -> Vec<ScriptUse> {
    let session = Session::new(home, Some(Place::at(home.context, root)));
    let is_the_homes = |file: &SettingsFile| file.path.starts_with(&home.folder.path);
    used(&session, session.files().filter(|file| !is_the_homes(file)), session.project_folders())
}

fn used<'a>(
    session: &Session<'_>,
    files: impl Iterator<Item = &'a SettingsFile>,
    folders: impl IntoIterator<Item = &'a ConfigFolder>,
) -> Vec<ScriptUse> {
    let mut found = Vec::new();
    let mut add = |launch: &Launch, trigger, settings_key| {
        let needs =
            plan::plan(ShellVariables::new(session, None), launch.script(), Follow::Scripts).needs;
        let script = |need: Need| {
            if need.tested == Tested::Nothing { need.script().map(Path::to_owned) } else { None }
        };
        let used = |script| ScriptUse {
            script,
            trigger,
            settings_key,
            span: launch.span.clone(),
            command: launch.command.clone(),
        };
        found.extend(needs.into_iter().filter_map(script).map(used));
    };
    // A file that is dropped today loads again once it is mended, so its hooks count too.
    for root in files.filter_map(|file| file.document.root()) {
        let hooks = root
            .get("hooks")
            .map(|table| hooks::read(table, LayerKind::User, &Owner::Settings, &mut Vec::new()));
        for hook in hooks.iter().flatten() {
            hook.launch.iter().for_each(|launch| add(launch, hook.event.name, Some("hooks")));
        }
        for (path, _) in HELPERS {
            let key = path.trim_end_matches(".command");
            root.at(path)
                .and_then(Launch::of_line)
                .iter()
                .for_each(|launch| add(launch, key, Some(key)));
        }
    }
    let extensions = folders.into_iter().flat_map(|folder| &folder.extensions().found);
    for hook in extensions.flat_map(|extension| &extension.hooks) {
        hook.launch.iter().for_each(|launch| add(launch, hook.event.name, None));
    }
    found
}
