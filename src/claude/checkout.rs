//! What git does to a set-up: files that it shares by mistake, and files that a worktree lacks.

use std::path::{Path, PathBuf};

use super::facts::files::PRIVATE;
use super::folder::ConfigFolder;
use super::origin::LayerKind;
use super::session::Place;
use super::settings::SettingsFile;
use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::claude::facts::files::LOCAL_SETTINGS;
use crate::claude::facts::files::SERVERS_FILE;
use crate::claude::facts::files::SETTINGS;
use crate::system::context::Context;
use crate::system::git::Repo;

/// Files of one person that git has, or would add.
pub struct Exposure {
    /// The top of the checkout.
    pub root: PathBuf,
    /// The real folder that holds them.
    pub folder: PathBuf,
    /// From `root`.
    pub paths: Vec<PathBuf>,
}

/// A project's `settings.local.json`, or the home's login and conversations. Where git gives no
/// answer there is none: these are only notes, and the repository's fault is reported by itself.
pub(super) fn exposure(context: &Context, folder: &ConfigFolder) -> Option<Exposure> {
    let files = &context.files;
    let (names, holder) = match folder.project {
        Some(_) => (&[LOCAL_SETTINGS][..], folder.path.clone()),
        None => (&PRIVATE[..], files.real_path(&folder.path)),
    };
    let present: Vec<_> =
        names.iter().filter(|name| files.is_present(&holder.join(name))).collect();
    if present.is_empty() {
        return None;
    }
    let repo = Repo::around(context, &holder).ok()??;
    let inside = holder.strip_prefix(&repo.root).ok()?;
    let mut paths: Vec<_> = present.into_iter().map(|name| inside.join(name)).collect();
    if folder.project.is_some() {
        paths.retain(|path| {
            repo.may_track("local.json") && repo.tracks(context, path).unwrap_or(false)
        });
    } else {
        paths = repo.exposed(context, &paths).ok()?;
    }
    (!paths.is_empty()).then(|| Exposure { root: repo.root.clone(), folder: holder, paths })
}

/// A session at the top of a linked worktree, and what its main checkout has.
pub struct Worktree<'a> {
    pub root: &'a Path,
    pub main: &'a Path,
    pub main_settings: SettingsFile,
    /// The main checkout's `.mcp.json`, if it does not apply here.
    pub lacking_servers: Option<PathBuf>,
}

impl<'a> Worktree<'a> {
    pub(super) fn at(context: &Context, Place { start, root, main }: &'a Place) -> Option<Self> {
        if main == root || start != root {
            return None;
        }
        let (files, servers) = (&context.files, main.join(SERVERS_FILE));
        let lacks_servers = files.presence(&servers).is_surely_a_file()
            && !root.starts_with(main)
            && !files.is_present(&root.join(SERVERS_FILE));
        Some(Self {
            root,
            main,
            main_settings: SettingsFile::read(
                context,
                None,
                LayerKind::Project,
                &main.join(CLAUDE_FOLDER).join(SETTINGS),
            ),
            lacking_servers: lacks_servers.then_some(servers),
        })
    }
}
