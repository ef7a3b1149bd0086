//! One walk over the entries that people author. The rest of a home is runtime data, which can be
//! hundreds of gigabytes, and is never visited.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::facts::files::{PLUGIN_FOLDER, PLUGIN_MANIFEST};
use crate::claude::facts::files::AUTHORED;
use crate::claude::facts::files::LOCAL;
use crate::claude::facts::files::MEMORY_FILE;
use crate::claude::facts::files::SERVERS_FILE;
use crate::claude::facts::files::SYNCED_SKILLS;
use crate::model::file_error::FileError;
use crate::model::path::below;
use crate::system::files::FileKind;
use crate::system::files::Files;
use crate::system::files::Visited;

/// What some set-ups also deploy. A source can have these for its own use.
pub const FRAMEWORK: [&str; 8] =
    [MEMORY_FILE, "registry", "provisions", "scripts", "bin", "templates", "runbooks", "docs"];

/// Folders that a package manager fills.
const INSTALLED: [&str; 5] = ["node_modules", "__pycache__", "venv", ".venv", "site-packages"];

/// Levels below the folder that are walked: enough for nested agents, little for a vendored pack.
const LEVELS: usize = 6;

#[derive(Clone, Debug)]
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
    /// The folders directly under `skills/` that have a plugin's manifest.
    pub plugins: Vec<PathBuf>,
    pub errors: Vec<FileError>,
    followed: HashSet<PathBuf>,
}

impl AuthoredFiles {
    pub fn of(files: &Files, folder: &Path, project: Option<&Path>) -> Self {
        let mut inventory = Self::default();
        // A project's runbooks are provisioned as links, like its skills.
        let walked = AUTHORED.into_iter().chain(project.map(|_| "runbooks"));
        let beside = project
            .into_iter()
            .flat_map(|root| [SERVERS_FILE, MEMORY_FILE].map(|name| root.join(name)));
        let unwalked = FRAMEWORK
            .into_iter()
            .chain(LOCAL)
            .filter(|name| walked.clone().all(|other| other != *name));
        for path in [folder.to_owned()]
            .into_iter()
            .chain(unwalked.map(|name| folder.join(name)))
            .chain(beside)
        {
            if files.is_link(&path) {
                inventory.links.push(AuthoredPath { path, vendored: false });
            }
        }
        for name in walked {
            inventory.add(files, folder, Path::new(name));
        }
        inventory
    }

    /// Only what lies in `entry`, which is a path in `folder`.
    pub fn of_entry(files: &Files, folder: &Path, entry: &Path) -> Self {
        let mut inventory = Self::default();
        inventory.add(files, folder, entry);
        inventory
    }

    fn add(&mut self, files: &Files, folder: &Path, entry: &Path) {
        // The depth of the checkout that the walk is inside, if any.
        let mut vendored_at = None;
        let entry_depth = entry.components().count();
        let errors = files.walk(&folder.join(entry), |Visited { path, kind, depth }| {
            if depth > 0 && !path.file_name().is_some_and(is_authored) {
                return false;
            }
            vendored_at.take_if(|at| depth <= *at);
            let authored = AuthoredPath { path: path.to_owned(), vendored: vendored_at.is_some() };
            let relative = below(path, folder).unwrap_or(path);
            if kind == FileKind::Link {
                self.links.push(authored.clone());
                self.errors.extend(files.metadata(path).err());
            }
            let is_folder = kind == FileKind::Folder
                || kind == FileKind::Link
                    && files.presence(path).is_surely_a_folder()
                    && self.may_follow(files, path, relative);
            if !is_folder {
                self.add_file(authored, relative);
                return false;
            }
            let level = entry_depth + depth;
            if level >= LEVELS || relative.as_os_str() == SYNCED_SKILLS {
                return false;
            }
            let holds =
                |name| files.list(path).is_ok_and(|all| all.iter().any(|it| it.name == name));
            if level > 1 && holds(".git") {
                vendored_at.get_or_insert(depth);
            }
            if level == 2
                && relative.starts_with("skills")
                && holds(PLUGIN_FOLDER)
                && files.is_present(&path.join(PLUGIN_MANIFEST))
            {
                self.plugins.push(path.to_owned());
            }
            true
        });
        self.errors.extend(errors);
    }

    fn add_file(&mut self, file: AuthoredPath, relative: &Path) {
        match relative.extension() {
            Some(ending) if ending.eq_ignore_ascii_case("md") => self.markdown.push(file),
            Some(ending) if ending == "mdc" && relative.starts_with("rules") => {
                self.foreign_rules.push(file.path)
            }
            _ => {}
        }
    }

    /// A link is followed once, never upwards, and never from inside a skill, where it is only data.
    fn may_follow(&mut self, files: &Files, link: &Path, relative: &Path) -> bool {
        let target = files.real_path(link);
        let leads_up =
            link.parent().is_some_and(|holder| files.real_path(holder).starts_with(&target));
        let inside_skill = relative.starts_with("skills") && relative.components().count() > 2;
        !leads_up && !inside_skill && self.followed.insert(target)
    }
}

/// Dot-files are left out too: an editor's lock file is a dead link by design.
fn is_authored(name: &OsStr) -> bool {
    !name.as_encoded_bytes().starts_with(b".") && !is_installed(name)
}

pub fn is_installed(name: &OsStr) -> bool {
    INSTALLED.iter().any(|installed| name == *installed)
}
