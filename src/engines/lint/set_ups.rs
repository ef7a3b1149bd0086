//! Finds the projects, dotfiles trees and plugins among a repository's files.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use crate::claude::document::ConfigFile;
use crate::claude::folder::CLAUDE_FOLDER;
use crate::claude::inventory::is_installed;
use crate::claude::mcp::PROJECT_FILE;
use crate::claude::memory::{AGENTS_FILE, MEMORY_FILE};
use crate::claude::settings::SETTINGS;
use crate::dotfiles::chezmoi;
use crate::model::path::{DocPath, by_spelling, folder_of, name_of};
use crate::project::Renamed;
use crate::rules::team::TEAM_FILE;
use crate::system::read;
use crate::system::shared::SharedFiles;

const PLUGIN_FOLDER: &str = ".claude-plugin";
/// What lies below these is a sample or somebody else's, unless the user names it.
const NOT_IN_USE: [&str; 9] = [
    "test",
    "tests",
    "testdata",
    "fixtures",
    "__fixtures__",
    "examples",
    "templates",
    "vendor",
    "third_party",
];
/// A `.claude` beside one of these is deployed into a home.
const HOME_FILES: [&str; 7] = [
    ".bashrc",
    ".bash_profile",
    ".zshrc",
    ".profile",
    ".gitconfig",
    ".tmux.conf",
    ".stow-local-ignore",
];
/// The usual names of a dotfiles package for Claude Code.
const PACKAGES: [&str; 3] = ["claude", "claude-code", "home"];
/// Other programs have a `settings.json` too, but not with these keys.
const TELLING_KEYS: [&str; 5] = [
    "\"hooks\"",
    "\"permissions\"",
    "\"statusLine\"",
    "\"enabledPlugins\"",
    "claude-code-settings",
];

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SetUpKind {
    Plugin,
    Project,
    /// A folder that is deployed as `~/.claude`.
    Dotfiles,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct SetUp {
    pub path: DocPath,
    pub kind: SetUpKind,
}

impl SetUp {
    fn new(kind: SetUpKind, path: &Path) -> Self {
        Self { path: path.into(), kind }
    }

    pub fn is_chezmois(&self) -> bool {
        self.kind == SetUpKind::Dotfiles && is_chezmois(&name_of(&self.path))
    }

    /// Each of its files by the name that chezmoi gives it in the home.
    pub fn renamed(&self, files: &SharedFiles) -> HashMap<PathBuf, Renamed> {
        let renamed = |file: &Path| {
            let target = chezmoi::target_of(file.strip_prefix(&*self.path).ok()?)?;
            let stored = Renamed::Stored {
                file: file.to_owned(),
                is_executable: target.mode() & 0o100 != 0,
            };
            Some((target.relative, if target.generated { Renamed::Generated } else { stored }))
        };
        match self.is_chezmois() {
            true => files.paths().filter_map(renamed).collect(),
            false => HashMap::new(),
        }
    }
}

fn is_chezmois(name: &str) -> bool {
    name.ends_with("dot_claude") && chezmoi::folder_name(name) == CLAUDE_FOLDER
}

/// Every set-up at or below `folder`, and the one whose `.claude` it is.
pub fn find(files: &SharedFiles, folder: &Path) -> BTreeSet<SetUp> {
    let top = if folder.ends_with(CLAUDE_FOLDER) && folder != files.root {
        folder_of(folder)
    } else {
        folder
    };
    let is_unused =
        |name: &OsStr| is_installed(name) || NOT_IN_USE.iter().any(|other| name == *other);
    let mut marks = BTreeSet::new();
    for file in files.paths().filter(|file| file.starts_with(folder) && !file.ends_with(TEAM_FILE))
    {
        let inside = file.strip_prefix(top).unwrap_or(file);
        let in_use = inside.iter().take_while(|name| !is_unused(name));
        if let Some(depth) = in_use.into_iter().position(is_mark) {
            marks.insert(top.iter().chain(inside.iter().take(depth + 1)).collect::<PathBuf>());
        }
    }
    let mut found: BTreeSet<_> =
        marks.iter().flat_map(|mark| marked_by(files, top, mark)).collect();
    let is_a_project =
        [CLAUDE_FOLDER, PROJECT_FILE].iter().any(|name| marks.contains(&top.join(name)));
    for (tree, is_a_project) in [(top.join("claude"), false), (top.to_owned(), is_a_project)] {
        let is_plugin = found.contains(&SetUp::new(SetUpKind::Plugin, &tree));
        if !is_plugin && is_a_home(files, &tree, is_a_project) {
            found.insert(SetUp::new(SetUpKind::Dotfiles, &tree));
        }
    }
    // A plugin's `.mcp.json` and a tree's `CLAUDE.md` make no project of it.
    let is_something_else = |project: &SetUp| {
        project.kind == SetUpKind::Project
            && !marks.contains(&project.path.join(CLAUDE_FOLDER))
            && [SetUpKind::Plugin, SetUpKind::Dotfiles]
                .iter()
                .any(|kind| found.contains(&SetUp::new(*kind, &project.path)))
    };
    found.iter().filter(|set_up| !is_something_else(set_up)).cloned().collect()
}

fn is_mark(name: &OsStr) -> bool {
    let marks =
        [CLAUDE_FOLDER, PLUGIN_FOLDER, "dot-claude", PROJECT_FILE, MEMORY_FILE, AGENTS_FILE];
    name.to_str().is_some_and(|name| marks.contains(&name) || is_chezmois(name))
}

fn marked_by(files: &SharedFiles, top: &Path, mark: &Path) -> Vec<SetUp> {
    let holder = folder_of(mark);
    let is_deployed = || {
        HOME_FILES.iter().any(|name| files.has_name(&holder.join(name)))
            || folder_of(holder) == files.root && PACKAGES.iter().any(|name| holder.ends_with(name))
            || runs_own_files_from_the_home(files, mark)
    };
    vec![match name_of(mark).as_str() {
        PLUGIN_FOLDER => return plugins(files, holder),
        // Further down, these load into the session of the project above.
        MEMORY_FILE | AGENTS_FILE if holder != top => return Vec::new(),
        MEMORY_FILE | AGENTS_FILE | PROJECT_FILE => SetUp::new(SetUpKind::Project, holder),
        CLAUDE_FOLDER if !is_deployed() => SetUp::new(SetUpKind::Project, holder),
        _ => SetUp::new(SetUpKind::Dotfiles, mark),
    }]
}

/// Whether the settings in `folder` name `~/.claude/x`, where `x` is a file of that very folder.
fn runs_own_files_from_the_home(files: &SharedFiles, folder: &Path) -> bool {
    let text = settings_text(folder);
    let named =
        ["~/.claude/", "HOME/.claude/"].into_iter().flat_map(|home| text.split(home).skip(1));
    let mut paths = named.filter_map(|rest| rest.split(['"', '\'', '\\', ' ']).next());
    !text.contains("CLAUDE_PROJECT_DIR")
        && paths.any(|path| path.contains('.') && files.has(&folder.join(path)))
}

fn settings_text(folder: &Path) -> String {
    read::text(&folder.join(SETTINGS)).ok().flatten().unwrap_or_default()
}

/// For a folder whose name does not say so. One that `is_a_project` needs the stronger sign.
fn is_a_home(files: &SharedFiles, folder: &Path, is_a_project: bool) -> bool {
    let has = |name: &str| files.has(&folder.join(name));
    let settings = settings_text(folder);
    let has_skill = || {
        let skills = folder.join("skills");
        files.paths().any(|file| file.ends_with("SKILL.md") && file.starts_with(&skills))
    };
    let is_named = folder != files.root && folder.ends_with("claude");
    TELLING_KEYS.iter().any(|key| settings.contains(key))
        || has(SETTINGS)
            && (is_named || ["skills", "agents", "commands", "hooks"].into_iter().any(has))
        || is_named && has(MEMORY_FILE)
        || !is_a_project && has("skills") && has_skill()
}

/// The plugin in `folder`, and those of the repository that its marketplace lists.
fn plugins(files: &SharedFiles, folder: &Path) -> Vec<SetUp> {
    let own = folder.join(PLUGIN_FOLDER);
    let marketplace = ConfigFile::read(&own.join("marketplace.json"));
    let listed = marketplace.at("plugins").into_iter().flat_map(|plugins| plugins.items());
    let local =
        listed.filter_map(|plugin| Some(by_spelling(&folder.join(plugin.text_at("source")?))));
    let is_plugin = marketplace.is_absent() || files.has_name(&own.join("plugin.json"));
    (local.filter(|root| root.starts_with(&files.root) && files.has(root)))
        .chain(is_plugin.then(|| folder.to_owned()))
        .map(|root| SetUp::new(SetUpKind::Plugin, &root))
        .collect()
}
