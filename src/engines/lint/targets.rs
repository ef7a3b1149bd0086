//! Finds the projects, dotfiles trees and plugins among a repository's files.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::deployed::is_deployed;
use crate::claude::any_clone::Renamed;
use crate::claude::facts::files::AGENTS_FILE;
use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::claude::facts::files::MEMORY_FILE;
use crate::claude::facts::files::PLUGIN_FOLDER;
use crate::claude::facts::files::SERVERS_FILE;
use crate::claude::facts::files::SETTINGS;
use crate::claude::inventory::is_installed;
use crate::system::files::Files;

use crate::claude::plugins::{Marketplace, PluginSource};
use crate::dotfiles::chezmoi;
use crate::model::path::{DocPath, folder_of, name_of, normalize_lexically};
use crate::rules::team::TEAM_FILE;
use crate::system::context::Context;
use crate::system::files::GitTree;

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
/// Other programs have a `settings.json` too, but not with these keys.
const TELLING_KEYS: [&str; 5] = [
    "\"hooks\"",
    "\"permissions\"",
    "\"statusLine\"",
    "\"enabledPlugins\"",
    "claude-code-settings",
];

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    JsonSchema,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TargetKind {
    Marketplace,
    Plugin,
    Project,
    /// A folder that is deployed as `~/.claude`.
    Dotfiles,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct LintTarget {
    pub path: DocPath,
    pub kind: TargetKind,
}

impl LintTarget {
    pub(super) fn new(kind: TargetKind, path: &Path) -> Self {
        Self { path: path.into(), kind }
    }

    /// Whether `file` is this set-up's own, and `inner`, further down, only inherits it.
    pub fn hands_down(&self, file: &Path, inner: &Self) -> bool {
        let is_own =
            folder_of(file) == &*self.path || file.starts_with(self.path.join(CLAUDE_FOLDER));
        is_own
            && self.kind != TargetKind::Marketplace
            && inner.kind == TargetKind::Project
            && inner.path.starts_with(&*self.path)
            && !file.starts_with(&*inner.path)
    }

    pub fn is_chezmois(&self) -> bool {
        self.kind == TargetKind::Dotfiles && is_chezmois(&name_of(&self.path))
    }

    /// Each of its files by the name that chezmoi gives it in the home.
    pub fn renamed(&self, files: &GitTree) -> HashMap<PathBuf, Renamed> {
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

pub struct FoundTargets {
    /// One that holds another comes before it.
    pub in_use: Vec<LintTarget>,
    /// The folders of those that look like samples.
    pub skipped: Vec<DocPath>,
}

/// Every set-up at or below `folder`, and the one whose `.claude` it is.
pub fn find(context: &Context, files: &GitTree, folder: &Path) -> FoundTargets {
    let top = if folder.ends_with(CLAUDE_FOLDER) && folder != files.root {
        folder_of(folder)
    } else {
        folder
    };
    let is_unused =
        |name: &OsStr| is_installed(name) || NOT_IN_USE.iter().any(|other| name == *other);
    let (mut marks, mut skipped) = (BTreeSet::new(), BTreeSet::new());
    for file in files.paths().filter(|file| file.starts_with(folder) && !file.ends_with(TEAM_FILE))
    {
        let inside = file.strip_prefix(top).unwrap_or(file);
        let Some(depth) = inside.iter().position(is_mark) else { continue };
        let mark: PathBuf = top.iter().chain(inside.iter().take(depth + 1)).collect();
        if !inside.iter().take(depth).any(is_unused) {
            marks.insert(mark);
        } else if !mark.ends_with(MEMORY_FILE) && !mark.ends_with(AGENTS_FILE) {
            skipped.insert(DocPath::from(folder_of(&mark)));
        }
    }
    let mut found: BTreeSet<_> =
        marks.iter().flat_map(|mark| marked_by(context, files, top, mark)).collect();
    let is_a_project =
        [CLAUDE_FOLDER, SERVERS_FILE].iter().any(|name| marks.contains(&top.join(name)));
    for (tree, is_a_project) in [(top.join("claude"), false), (top.to_owned(), is_a_project)] {
        let is_plugin = found.contains(&LintTarget::new(TargetKind::Plugin, &tree));
        if !is_plugin && is_a_home(files, &tree, is_a_project) {
            found.insert(LintTarget::new(TargetKind::Dotfiles, &tree));
        }
    }
    // A plugin's `.mcp.json` and a tree's `CLAUDE.md` make no project of it.
    let is_something_else = |project: &LintTarget| {
        project.kind == TargetKind::Project
            && !marks.contains(&project.path.join(CLAUDE_FOLDER))
            && [TargetKind::Plugin, TargetKind::Dotfiles]
                .iter()
                .any(|kind| found.contains(&LintTarget::new(*kind, &project.path)))
    };
    let in_use: Vec<_> =
        found.iter().filter(|target| !is_something_else(target)).cloned().collect();
    // A marketplace can list a plugin that lies among the samples.
    skipped.retain(|folder| in_use.iter().all(|target| target.path != *folder));
    FoundTargets { in_use, skipped: skipped.into_iter().collect() }
}

fn is_mark(name: &OsStr) -> bool {
    let marks =
        [CLAUDE_FOLDER, PLUGIN_FOLDER, "dot-claude", SERVERS_FILE, MEMORY_FILE, AGENTS_FILE];
    name.to_str().is_some_and(|name| marks.contains(&name) || is_chezmois(name))
}

fn marked_by(context: &Context, files: &GitTree, top: &Path, mark: &Path) -> Vec<LintTarget> {
    let holder = folder_of(mark);
    vec![match name_of(mark).as_str() {
        PLUGIN_FOLDER => return plugins(context, files, holder),
        // Further down, these load into the session of the project above.
        MEMORY_FILE | AGENTS_FILE if holder != top => return Vec::new(),
        MEMORY_FILE | AGENTS_FILE | SERVERS_FILE => LintTarget::new(TargetKind::Project, holder),
        CLAUDE_FOLDER if !is_deployed(context, files, mark) => {
            LintTarget::new(TargetKind::Project, holder)
        }
        _ => LintTarget::new(TargetKind::Dotfiles, mark),
    }]
}

fn settings_text(files: &GitTree, folder: &Path) -> String {
    files.files.text(&folder.join(SETTINGS)).ok().flatten().unwrap_or_default()
}

/// For a folder whose name does not say so. One that `is_a_project` needs the stronger sign.
fn is_a_home(files: &GitTree, folder: &Path, is_a_project: bool) -> bool {
    let has = |name: &str| files.has(&folder.join(name));
    let settings = settings_text(files, folder);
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

/// The plugin or the marketplace in `folder`, and the plugins of the repository that it lists.
fn plugins(context: &Context, files: &GitTree, folder: &Path) -> Vec<LintTarget> {
    let marketplace = Marketplace::read(context, folder);
    let local = marketplace.sources().filter_map(|source| match source {
        PluginSource::Local(root, _) => Some(normalize_lexically(&root)),
        PluginSource::Remote | PluginSource::Refused(_) => None,
    });
    let is_marketplace = !marketplace.file.is_absent();
    let is_plugin =
        !is_marketplace || files.has_name(&folder.join(PLUGIN_FOLDER).join("plugin.json"));
    (local.filter(|root| root.starts_with(&files.root) && files.has(root)))
        .chain(is_plugin.then(|| folder.to_owned()))
        .map(|root| LintTarget::new(TargetKind::Plugin, &root))
        .chain(is_marketplace.then(|| LintTarget::new(TargetKind::Marketplace, folder)))
        .collect()
}

/// The one that a team's expectations are about: the project at the root, unless only dotfiles have settings.
pub fn with_the_repositorys_rules<'a>(
    targets: &'a [LintTarget],
    files: &Files,
    root: &Path,
) -> Option<&'a LintTarget> {
    let project = targets.iter().find(|it| it.kind == TargetKind::Project && *it.path == *root);
    let has_settings = files.is_present(&root.join(CLAUDE_FOLDER).join(SETTINGS));
    let dotfiles = targets.iter().find(|it| it.kind == TargetKind::Dotfiles);
    project.filter(|_| has_settings).or(dotfiles).or(project)
}
