//! Files that look as if Claude Code read them, and that it does not read where they are.

use std::path::{Path, PathBuf};

use super::document::ConfigFile;
use super::facts::CONFIG_VARIABLE;
use super::facts::files::PLUGIN_MANIFEST;
use super::facts::mistakes::IGNORE_FILE;
use super::folder::ConfigFolder;
use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::claude::facts::files::LOCAL_MEMORY_FILE;
use crate::claude::facts::files::MEMORY_FILE;
use crate::claude::facts::files::SERVERS_FILE;
use crate::claude::facts::files::SETTINGS;
use crate::claude::facts::files::STATE_FILE;
use crate::claude::facts::mistakes::MISSPELT_MEMORY;
use crate::claude::facts::servers::SERVERS_KEY;

use super::state::StateFile;
use crate::claude::facts::files::PLUGIN_FOLDER;
use crate::system::context::Context;

/// Those in one folder of configuration, and at the root of its project.
#[derive(Default)]
pub struct Strays {
    pub hook_files: Vec<PathBuf>,
    /// Some installers keep such a file as a template, and copy its hooks into the settings.
    pub are_hooks_copied: bool,
    /// Copies of `~/.claude.json` that have servers.
    pub state_files: Vec<PathBuf>,
    pub server_files: Vec<ConfigFile>,
    pub local_memory: Option<PathBuf>,
    pub misspelt_memory: Vec<PathBuf>,
    pub foreign_rules: Vec<PathBuf>,
    pub ignore_file: Option<PathBuf>,
    /// A plugin's manifest that is not in `.claude-plugin/`.
    pub manifests: Vec<PathBuf>,
}

impl Strays {
    pub(super) fn of(
        context: &Context,
        folder: &ConfigFolder,
        is_imported: &dyn Fn(&Path) -> bool,
    ) -> Self {
        let files = &context.files;
        let is_file = |path: &PathBuf| files.presence(path).is_surely_a_file();
        let is_unread = |path: &PathBuf| is_file(path) && !is_imported(path);
        let holders: Vec<_> = [&folder.path].into_iter().chain(&folder.project).collect();
        let mut strays = Self::default();

        if !holders.iter().any(|holder| files.is_present(&holder.join(PLUGIN_FOLDER))) {
            let paths = ["hooks.json", "hooks/hooks.json"].map(|name| folder.path.join(name));
            strays.hook_files.extend(paths.into_iter().filter(is_file));
        }
        strays.are_hooks_copied = !strays.hook_files.is_empty()
            && ConfigFile::read(context, &folder.path.join(SETTINGS)).at("hooks").is_some();
        strays.ignore_file = holders.iter().map(|holder| holder.join(IGNORE_FILE)).find(is_file);
        for holder in holders {
            let manifest = holder.join("plugin.json");
            let has_parts = || {
                ["skills", "agents", "commands"].iter().any(|it| files.is_present(&holder.join(it)))
            };
            if is_file(&manifest) && !files.is_present(&holder.join(PLUGIN_MANIFEST)) && has_parts()
            {
                strays.manifests.push(manifest);
            }
            let state = holder.join(STATE_FILE);
            if is_file(&state)
                && !files.is_same_file(&state, &StateFile::path(context))
                && has_servers(context, &state)
            {
                strays.state_files.push(state);
            }
            if !files.is_present(&holder.join(MEMORY_FILE)) {
                strays
                    .misspelt_memory
                    .extend(MISSPELT_MEMORY.iter().map(|name| holder.join(name)).find(is_unread));
            }
        }
        for name in ["mcp.json", SERVERS_FILE] {
            strays.server_files.push(ConfigFile::read(context, &folder.path.join(name)));
        }
        strays.local_memory = Some(folder.path.join(LOCAL_MEMORY_FILE)).filter(is_unread);
        let foreign = folder.inventory().foreign_rules.iter();
        strays.foreign_rules.extend(foreign.filter(|path| !is_imported(path)).cloned());
        strays
    }
}

fn has_servers(context: &Context, state: &Path) -> bool {
    let Ok(state) = StateFile::read(&context.files, state) else { return false };
    state.value(SERVERS_KEY).is_some_and(|servers| servers.root().children().next().is_some())
}

/// What `CLAUDE_CONFIG_DIR` leaves unread.
pub enum ConfigDir {
    /// It starts with a `~`, and stands for this folder.
    NotExpanded(PathBuf),
    LeftBehind {
        usual: PathBuf,
        used: PathBuf,
        names: Vec<&'static str>,
    },
}

pub(super) fn config_dir(context: &Context) -> Option<ConfigDir> {
    const MOVED: [&str; 5] = [SETTINGS, MEMORY_FILE, "skills", "agents", "commands"];
    if Path::new(context.var(CONFIG_VARIABLE)?).starts_with("~") {
        return Some(ConfigDir::NotExpanded(context.home.clone()));
    }
    let (usual, used) = (context.user_home.join(CLAUDE_FOLDER), context.path_var(CONFIG_VARIABLE)?);
    let is_left = |name: &&str| {
        let (left, here) = (usual.join(name), used.join(name));
        if *name == SETTINGS {
            return are_settings_lost(
                &ConfigFile::read(context, &left),
                &ConfigFile::read(context, &here),
            );
        }
        context.files.presence(&left).is_surely_there()
            && context.files.presence(&here).is_surely_absent()
    };
    let names: Vec<_> = MOVED.into_iter().filter(is_left).collect();
    (!names.is_empty()).then_some(ConfigDir::LeftBehind { usual, used, names })
}

/// A preference or two in the new file do not make up for lost guards.
fn are_settings_lost(left: &ConfigFile, here: &ConfigFile) -> bool {
    let has_keys =
        |file: &ConfigFile| file.root().is_some_and(|root| root.children().next().is_some());
    let is_lost = |key: &&str| left.at(key).is_some() && here.at(key).is_none();
    has_keys(left) && !has_keys(here) || ["hooks", "permissions"].iter().any(is_lost)
}
