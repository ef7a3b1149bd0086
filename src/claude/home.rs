//! What every session on this machine shares. Each part is read when it is first needed, and once.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustix::fs::Access;
use rustix::io::Errno;

use super::any_clone::AnyClone;
use super::document::ConfigFile;
use super::facts::files::{CLAUDE_FOLDER, KEY_BINDINGS};
use super::facts::versions::{Feature, Version};
use super::folder::ConfigFolder;
use super::installed;
use super::inventory::FRAMEWORK;
use super::origin::LayerKind;
use super::plugins::{Contents, Records};
use super::records::recent::{Recent, WEEK_SECONDS};
use super::settings::SettingsFile;
use super::start::shells::Shells;
use super::state::StateFile;
use crate::claude::facts::files::AUTHORED;
use crate::claude::facts::files::LOCAL_SETTINGS;
use crate::claude::facts::files::MANAGED_FOLDER;
use crate::claude::facts::files::SETTINGS;
use crate::model::file_error::FileError;
use crate::model::path::name_of;
use crate::model::time::Stamp;
use crate::syntax::json::JsonFile;
use crate::system::context::Context;

pub struct Home<'a> {
    pub context: &'a Context,
    pub folder: ConfigFolder,
    pub managed_folder: PathBuf,
    /// The organisation's own skills, agents, commands, rules and styles.
    pub managed_extensions: ConfigFolder,
    version: OnceLock<Option<Version>>,
    /// Set where the question is what holds in any clone of a repository, and not on this machine.
    pub any_clone: Option<&'a AnyClone<'a>>,
    /// Finds the checkout that the home comes from.
    pub find_source: fn(&Context) -> Option<PathBuf>,
    pub(super) shells: Shells,
    source_root: OnceLock<Option<PathBuf>>,
    settings: OnceLock<[Arc<SettingsFile>; 2]>,
    managed: OnceLock<(Vec<Arc<SettingsFile>>, Option<FileError>)>,
    state: OnceLock<Result<StateFile, FileError>>,
    plugin_records: OnceLock<Records>,
    recent: OnceLock<Option<Recent>>,
    plugins: Mutex<HashMap<(String, PathBuf), Arc<Contents>>>,
}

impl<'a> Home<'a> {
    pub fn new(context: &'a Context) -> Self {
        let (settings, managed, state, plugin_records, plugins) = Default::default();
        let managed_folder =
            context.path_var("BOB_MANAGED_DIR").unwrap_or_else(|| MANAGED_FOLDER.into());
        Self {
            context,
            folder: ConfigFolder::new(context, context.home.clone(), LayerKind::User),
            managed_extensions: ConfigFolder::new(
                context,
                managed_folder.join(CLAUDE_FOLDER),
                LayerKind::Managed,
            ),
            managed_folder,
            version: OnceLock::new(),
            recent: OnceLock::new(),
            any_clone: None,
            find_source: |_| None,
            shells: Shells::default(),
            source_root: OnceLock::new(),
            settings,
            managed,
            state,
            plugin_records,
            plugins,
        }
    }

    pub(super) fn source_root(&self) -> Option<&Path> {
        self.source_root.get_or_init(|| (self.find_source)(self.context)).as_deref()
    }

    /// That of the installed Claude Code, where it can be learnt.
    pub fn version(&self) -> Option<Version> {
        self.version_or(|| None)
    }

    /// The same, with a further way to learn it. Only the first call counts.
    pub fn version_or(&self, ask: impl FnOnce() -> Option<Version>) -> Option<Version> {
        *self.version.get_or_init(|| {
            if self.any_clone.is_some() {
                return None;
            }
            let install = installed::on_path(self.context).next();
            let recorded = || {
                let ((version, at), now) = (self.recent()?.version()?, self.context.now);
                let program =
                    install.as_ref().and_then(|it| self.context.files.metadata(&it.path).ok()?);
                let updated = program
                    .and_then(|it| Stamp::from_unix(it.changed))
                    .filter(|it| !it.is_ahead_of(now));
                (now.seconds_since(at) <= WEEK_SECONDS && updated < Some(at)).then_some(version)
            };
            install.as_ref().and_then(|it| it.version).or_else(ask).or_else(recorded)
        })
    }

    /// The newest sessions; `None` where they are not to be read.
    pub fn recent(&self) -> Option<&Recent> {
        self.recent
            .get_or_init(|| Recent::open(self.context).filter(|_| self.any_clone.is_none()))
            .as_ref()
    }

    pub fn has(&self, feature: Feature) -> bool {
        feature.is_in(self.version())
    }

    pub fn key_bindings(&self) -> ConfigFile {
        ConfigFile::read(self.context, &self.folder.path.join(KEY_BINDINGS))
    }

    /// Whether Claude Code can save its sessions in the home.
    pub fn is_writable(&self) -> bool {
        let refusal = self.context.files.access(&self.folder.path, Access::WRITE_OK);
        !matches!(refusal, Err(Errno::ACCESS | Errno::ROFS))
    }

    /// The file that stands for `path`. `None` where it is not this check's to judge.
    pub(super) fn own_file(&self, path: &Path) -> Option<PathBuf> {
        self.any_clone.map_or_else(|| Some(path.to_owned()), |clone| clone.locate(path))
    }

    /// The user's `settings.json` and `settings.local.json`.
    pub fn settings(&self) -> &[Arc<SettingsFile>; 2] {
        let read = |(kind, name)| {
            Arc::new(SettingsFile::read(
                self.context,
                self.version(),
                kind,
                &self.folder.path.join::<&str>(name),
            ))
        };
        self.settings.get_or_init(|| {
            [(LayerKind::User, SETTINGS), (LayerKind::Local, LOCAL_SETTINGS)].map(read)
        })
    }

    /// Takes the user's settings from `file`, for a home whose files are stored under other names.
    pub fn read_settings_from(&self, file: &Path) {
        let local = self.folder.path.join(LOCAL_SETTINGS);
        let files = [(LayerKind::User, file), (LayerKind::Local, &local)];
        self.settings.get_or_init(|| {
            files.map(|(kind, file)| {
                SettingsFile::read(self.context, self.version(), kind, file).into()
            })
        });
    }

    /// The managed settings, weakest first, and why their folder could not be listed.
    pub fn managed(&self) -> &(Vec<Arc<SettingsFile>>, Option<FileError>) {
        self.managed.get_or_init(|| {
            let listing =
                self.context.files.paths_in(&self.managed_folder.join("managed-settings.d"));
            let is_drop_in = |name: &str| name.ends_with(".json") && !name.starts_with('.');
            let drop_ins =
                (listing.iter().flatten()).filter(|file| is_drop_in(&name_of(file))).cloned();
            let paths =
                [self.managed_folder.join("managed-settings.json")].into_iter().chain(drop_ins);
            let files = paths.map(|path| {
                Arc::new(SettingsFile::read(
                    self.context,
                    self.version(),
                    LayerKind::Managed,
                    &path,
                ))
            });
            (files.collect(), listing.err())
        })
    }

    pub fn state(&self) -> Result<&StateFile, &FileError> {
        self.state
            .get_or_init(|| StateFile::read(&self.context.files, &StateFile::path(self.context)))
            .as_ref()
    }

    pub fn plugin_records(&self) -> &Records {
        self.plugin_records.get_or_init(|| Records::read(self.context))
    }

    /// The plugin called `name` in the folder `root`. `entry` gives what its marketplace says of it.
    pub fn plugin(
        &self,
        name: &str,
        root: &Path,
        entry: impl FnOnce() -> Option<JsonFile>,
    ) -> Arc<Contents> {
        let mut plugins = self.plugins.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || Arc::new(Contents::read(self.context, self.version(), name, root, entry()));
        Arc::clone(plugins.entry((name.to_owned(), root.to_owned())).or_insert_with(read))
    }
}

/// Whether `path` is something that the home has for projects to use.
pub fn is_provided(context: &Context, path: &Path) -> bool {
    let in_entry = |entry: &str| {
        path.strip_prefix(context.home.join(entry)).is_ok_and(|rest| rest != Path::new(""))
    };
    AUTHORED.into_iter().chain(FRAMEWORK).any(in_entry)
}

/// Where `path`, written for another user or machine, would be on this one.
pub fn under_this_home(context: &Context, path: &Path) -> Option<PathBuf> {
    let names: Vec<_> =
        path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let below = |skipped: usize| names.iter().skip(skipped).collect::<PathBuf>();
    let in_claude = names.iter().rposition(|name| name.as_os_str() == ".claude");
    let here = match (in_claude, names.first()?.as_os_str().to_str()?) {
        // Deeper down, a `.claude` under /home or /Users belongs to a project.
        (Some(2), "home" | "Users") => context.home.join(below(3)),
        _ if path.starts_with(&context.user_home) => return None,
        (_, "home" | "Users") => context.user_home.join(below(2)),
        (Some(place), _) => context.home.join(below(place + 1)),
        (None, "root") => context.user_home.join(below(1)),
        (None, _) => return None,
    };
    (here != path).then_some(here)
}
