//! One walk over the entries that people author. The rest of a home is runtime data, which can be
//! hundreds of gigabytes, and is never visited.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::FileType;
use std::path::{Path, PathBuf};

use crate::model::file_error::FileError;
use crate::system::presence;
use crate::system::read;

/// What Claude Code loads from the home and people write by hand.
pub const AUTHORED: [&str; 10] = [
    "settings.json",
    "keybindings.json",
    "rules",
    "skills",
    "commands",
    "agents",
    "hooks",
    "output-styles",
    "workflows",
    "themes",
];

/// What some set-ups also deploy. A source can have these for its own use.
pub const FRAMEWORK: [&str; 8] =
    ["CLAUDE.md", "registry", "provisions", "scripts", "bin", "templates", "runbooks", "docs"];

/// What Claude Code keeps in the home for one machine: sessions, caches and approvals.
#[rustfmt::skip]
pub const RUNTIME: [&str; 23] = [
    "projects", "plugins", "history.jsonl", "todos", "tasks", "teams", "plans", "statsig", "telemetry",
    "shell-snapshots", "session-env", "sessions", "file-history", "debug", "logs", "cache", "paste-cache",
    "backups", "ide", "local", "downloads", "stats-cache.json", "settings.local.json",
];

/// Claude Code fills this folder itself.
pub const SYNCED_SKILLS: &str = "skills/synced";

/// Authored files that belong to one machine or one project.
const LOCAL: [&str; 3] = ["settings.local.json", ".mcp.json", "CLAUDE.local.md"];

/// Folders that a package manager fills.
const INSTALLED: [&str; 5] = ["node_modules", "__pycache__", "venv", ".venv", "site-packages"];

/// Levels below the folder that are walked: enough for nested agents, little for a vendored pack.
const LEVELS: usize = 6;

#[derive(Debug)]
pub struct AuthoredPath {
    pub path: PathBuf,
    /// It lies inside someone else's checkout or pack.
    pub vendored: bool,
}

#[derive(Debug, Default)]
pub struct AuthoredFiles {
    pub links: Vec<AuthoredPath>,
    pub markdown: Vec<AuthoredPath>,
    /// Rules in another tool's format.
    pub foreign_rules: Vec<PathBuf>,
    pub errors: Vec<FileError>,
    followed: HashSet<PathBuf>,
}

impl AuthoredFiles {
    pub fn of(folder: &Path, project: Option<&Path>) -> Self {
        let mut inventory = Self::default();
        // A project's runbooks are provisioned as links, like its skills.
        let walked = AUTHORED.into_iter().chain(project.map(|_| "runbooks"));
        let beside = project
            .into_iter()
            .flat_map(|root| [".mcp.json", "CLAUDE.md"].map(|name| root.join(name)));
        let unwalked = FRAMEWORK
            .into_iter()
            .chain(LOCAL)
            .filter(|name| walked.clone().all(|other| other != *name));
        for path in [folder.to_owned()]
            .into_iter()
            .chain(unwalked.map(|name| folder.join(name)))
            .chain(beside)
        {
            if path.is_symlink() {
                inventory.links.push(AuthoredPath { path, vendored: false });
            }
        }
        for name in walked {
            if let Ok(found) = folder.join(name).symlink_metadata() {
                inventory.visit(folder, Path::new(name), found.file_type(), false);
            }
        }
        inventory
    }

    /// Only what lies in `entry`, which is a path in `folder`.
    pub fn of_entry(folder: &Path, entry: &Path) -> Self {
        let mut inventory = Self::default();
        if let Ok(found) = folder.join(entry).symlink_metadata() {
            inventory.visit(folder, entry, found.file_type(), false);
        }
        inventory
    }

    fn visit(&mut self, folder: &Path, relative: &Path, kind: FileType, vendored: bool) {
        let path = folder.join(relative);
        if kind.is_symlink() {
            self.links.push(AuthoredPath { path: path.clone(), vendored });
            self.errors.extend(read::metadata(&path).err());
        }
        if kind.is_dir()
            || kind.is_symlink()
                && presence::of(&path).is_surely_a_folder()
                && self.may_follow(&path, relative)
        {
            self.descend(folder, relative, vendored);
        } else if relative.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
        {
            self.markdown.push(AuthoredPath { path, vendored });
        } else if relative.starts_with("rules") && relative.extension() == Some("mdc".as_ref()) {
            self.foreign_rules.push(path);
        }
    }

    /// A link is followed once, never upwards, and never from inside a skill, where it is only data.
    fn may_follow(&mut self, link: &Path, relative: &Path) -> bool {
        let target = read::real_path(link);
        let leads_up =
            link.parent().is_some_and(|holder| read::real_path(holder).starts_with(&target));
        let inside_skill = relative.starts_with("skills") && relative.components().count() > 2;
        !leads_up && !inside_skill && self.followed.insert(target)
    }

    fn descend(&mut self, folder: &Path, relative: &Path, vendored: bool) {
        let depth = relative.components().count();
        if depth >= LEVELS || relative == Path::new(SYNCED_SKILLS) {
            return;
        }
        let entries = match read::entries(&folder.join(relative)) {
            Ok(entries) => entries,
            Err(error) => return self.errors.push(error),
        };
        let vendored =
            vendored || depth > 1 && entries.iter().any(|entry| entry.file_name() == ".git");
        for entry in entries.iter().filter(|entry| is_authored(&entry.file_name())) {
            if let Ok(kind) = entry.file_type() {
                self.visit(folder, &relative.join(entry.file_name()), kind, vendored);
            }
        }
    }
}

/// Dot-files are left out too: an editor's lock file is a dead link by design.
fn is_authored(name: &OsStr) -> bool {
    !name.as_encoded_bytes().starts_with(b".") && !is_installed(name)
}

pub fn is_installed(name: &OsStr) -> bool {
    INSTALLED.iter().any(|installed| name == *installed)
}
