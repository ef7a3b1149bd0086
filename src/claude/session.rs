//! The settings, folders and plugins that Claude Code would load if it started in one folder.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::facts::POLICY_HELPER;
use super::facts::RESERVED_VARIABLES;
use super::facts::files::{DEVICE_PROFILE, REMOTE_SETTINGS};
use super::facts::switches::Part;
use super::facts::versions::Feature;
use super::folder::ConfigFolder;
use super::home::Home;
use super::hooks::Hook;
use crate::claude::extensions::Extensions;
use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::claude::facts::files::LOCAL_SETTINGS;
use crate::claude::facts::files::SETTINGS;
use crate::claude::plugins::Contents;

use super::origin::LayerKind;
use super::permissions::PermissionRule;
use super::plugins::{self, Plugin, PluginState};
use super::settings::SettingsFile;
use crate::model::path::name_of;
use crate::syntax::json::{JsonFile, Node};
use crate::system::context::Context;
use crate::system::git::{self, Repo};

/// Where a session starts. All three paths are real ones.
#[derive(Clone, Debug)]
pub struct Place {
    pub start: PathBuf,
    /// The top of its checkout; outside git, `start`.
    pub root: PathBuf,
    /// `root`, unless that is a linked worktree.
    pub main: PathBuf,
}

impl Place {
    pub fn at(context: &Context, start: &Path) -> Self {
        let root = git::root_above(&context.files, start).unwrap_or(start);
        let linked = context
            .files
            .presence(root.join(".git"))
            .is_surely_a_file()
            .then(|| Repo::around(context, root).ok()?);
        let main = linked.as_ref().and_then(Option::as_ref).map_or(root, Repo::main_checkout);
        Self { start: start.to_owned(), root: root.to_owned(), main: main.to_owned() }
    }
}

/// A settings file, and whether this session looks at it.
pub struct Layer {
    pub file: Arc<SettingsFile>,
    pub is_read: bool,
}

pub struct Session<'a> {
    pub home: &'a Home<'a>,
    /// `None` for what applies in every folder.
    pub place: Option<Place>,
    layers: OnceLock<Vec<Layer>>,
    project_folders: OnceLock<Vec<ConfigFolder>>,
    plugins: OnceLock<Vec<Plugin>>,

    is_trusted: OnceLock<bool>,
}

impl<'a> Session<'a> {
    pub fn new(home: &'a Home<'a>, place: Option<Place>) -> Self {
        let (layers, project_folders, plugins, is_trusted) = Default::default();
        Self { home, place, layers, project_folders, plugins, is_trusted }
    }

    /// A session in no project, with the plugin in the folder `root` and no other.
    pub fn of_plugin(home: &'a Home<'a>, root: &Path) -> Self {
        let contents = home.plugin(&name_of(root), root, || None);
        let plugin = Plugin {
            id: contents.name.clone(),
            switch: None,
            state: PluginState::Present(contents),
        };
        Self { plugins: vec![plugin].into(), ..Self::new(home, None) }
    }

    pub fn context(&self) -> &'a Context {
        self.home.context
    }

    pub fn start(&self) -> Option<&Path> {
        self.place.as_ref().map(|place| place.start.as_path())
    }

    /// Weakest first.
    pub fn layers(&self) -> &[Layer] {
        self.layers.get_or_init(|| {
            let [user, users_local] = self.home.settings().clone();
            let mut layers = vec![
                Layer { file: user, is_read: true },
                Layer {
                    file: users_local,
                    is_read: self.start().is_some_and(|start| self.holds_the_home(start)),
                },
            ];
            if let Some(Place { start, root, main }) = &self.place {
                let mut wanted =
                    vec![(LayerKind::Project, start, true), (LayerKind::Local, start, true)];
                wanted.extend((root != start).then_some((LayerKind::Project, root, false)));
                wanted.extend((main != start).then_some((
                    LayerKind::Local,
                    main,
                    self.home.has(Feature::RootsLocalSettings),
                )));
                for (kind, folder, is_read) in wanted {
                    let name = if kind == LayerKind::Local { LOCAL_SETTINGS } else { SETTINGS };
                    if !self.holds_the_home(folder) {
                        let file = SettingsFile::read(
                            self.context(),
                            self.home.version(),
                            kind,
                            &folder.join(CLAUDE_FOLDER).join(name),
                        );
                        layers.push(Layer { file: Arc::new(file), is_read });
                    }
                }
            }
            let managed = self.home.managed().0.iter().cloned();
            layers.extend(managed.map(|file| Layer { file, is_read: true }));
            layers.sort_by_key(|layer| layer.file.kind);
            layers
        })
    }

    fn holds_the_home(&self, folder: &Path) -> bool {
        holds_the_home(self.context(), folder)
    }

    /// The settings files that it looks at, weakest first.
    pub fn files(&self) -> impl DoubleEndedIterator<Item = &SettingsFile> {
        self.layers().iter().filter(|layer| layer.is_read).map(|layer| &*layer.file)
    }

    /// Each value at a path such as `statusLine.command`, strongest first.
    pub fn values<'s>(&'s self, path: &str) -> impl Iterator<Item = (&'s SettingsFile, Node<'s>)> {
        self.files().rev().filter_map(move |file| Some((file, file.value(path)?)))
    }

    pub fn setting(&self, path: &str) -> Option<Node<'_>> {
        self.values(path).next().map(|(_, value)| value)
    }

    /// The switch at `path`, if it is on.
    pub fn switch(&self, path: &str) -> Option<Node<'_>> {
        self.setting(path).filter(|value| value.as_bool() == Some(true))
    }

    /// The value that the settings' `env` gives a variable.
    pub fn declared_variable(&self, name: &str) -> Option<Node<'_>> {
        let may_set =
            |file: &SettingsFile| !file.kind.is_in_project() || !RESERVED_VARIABLES.contains(&name);
        self.values("env").filter(|(file, _)| may_set(file)).find_map(|(_, env)| env.get(name))
    }

    /// A variable as a hook or a server gets it: from the settings, else from this process.
    pub fn variable(&self, name: &str) -> Option<String> {
        match self.declared_variable(name) {
            Some(value) => Some(value.as_str().unwrap_or(value.raw()).to_owned()),
            None => self.context().var(name).map(|text| text.to_string_lossy().into_owned()),
        }
    }

    /// The setting that drops the permission rules of `layer`, if one does.
    pub fn rules_disabled_by(&self, layer: LayerKind) -> Option<Node<'_>> {
        self.switch("allowManagedPermissionRulesOnly").filter(|_| layer != LayerKind::Managed)
    }

    pub(super) fn hooks_in_files(&self) -> impl Iterator<Item = &Hook> {
        let in_plugins =
            self.plugins().iter().filter_map(Plugin::loaded).flat_map(|plugin| &plugin.hooks);
        self.files().flat_map(|file| &file.hooks).chain(in_plugins)
    }

    /// Every hook that loads, also where a switch then turns it off.
    pub fn declared_hooks(&self) -> impl Iterator<Item = &Hook> {
        let extensions = self.folders().flat_map(|folder| &folder.extensions().found);
        self.hooks_in_files().chain(extensions.flat_map(|extension| &extension.hooks))
    }

    /// The permission rules of every file whose rules count. Some may still wait for trust.
    pub fn rules(&self) -> impl Iterator<Item = &PermissionRule> {
        self.files()
            .filter(|file| self.rules_disabled_by(file.kind).is_none())
            .flat_map(|file| &file.rules)
    }

    /// A value that `~/.claude.json` remembers for this project.
    pub fn remembered(&self, key: &str) -> Option<JsonFile> {
        self.home.state().ok()?.project_value(&self.place.as_ref()?.main, key)
    }

    /// The user has accepted the trust dialog here. Trust above a checkout does not count.
    pub fn is_trusted(&self) -> bool {
        *self.is_trusted.get_or_init(|| {
            let (Some(Place { start, root, main }), Ok(state)) = (&self.place, self.home.state())
            else {
                return false;
            };
            let in_git = git::is_root(&self.context().files, root);
            let above = start.ancestors().take_while(|folder| !in_git || folder.starts_with(root));
            let mut answers = above
                .chain([main.as_path()])
                .filter_map(|folder| state.project_value(folder, "hasTrustDialogAccepted"));
            answers.any(|answer| answer.root().as_bool() == Some(true))
        })
    }

    /// The project's `.claude/` folders, from the root down to the start.
    pub fn project_folders(&self) -> &[ConfigFolder] {
        self.project_folders.get_or_init(|| {
            let Some(Place { start, root, main }) = &self.place else { return Vec::new() };
            let has_folder =
                |folder: &Path| self.context().files.is_present(&folder.join(CLAUDE_FOLDER));
            let below_root = start.ancestors().take_while(|folder| folder != root);
            let mut holders: Vec<_> = below_root.filter(|folder| has_folder(folder)).collect();
            holders.push(root);
            holders.extend((main != root && !has_folder(root)).then_some(main.as_path()));
            let own = holders.into_iter().rev().filter(|folder| !self.holds_the_home(folder));
            own.map(|root| ConfigFolder::of_project(self.context(), root)).collect()
        })
    }

    pub fn folders(&self) -> impl Iterator<Item = &ConfigFolder> {
        [&self.home.managed_extensions, &self.home.folder].into_iter().chain(self.project_folders())
    }

    /// Whether something in `layer`, or of the plugin in `plugin_root`, is there only in this project.
    pub fn is_the_projects(&self, layer: LayerKind, plugin_root: Option<&Path>) -> bool {
        let is_its_plugin =
            |plugin: &&Plugin| plugin.present().is_some_and(|it| Some(&*it.root) == plugin_root);
        let switch = || self.plugins().iter().find(is_its_plugin)?.switch.as_ref();
        plugin_root.and_then(|_| switch()).map_or(layer, |(layer, _)| *layer).is_in_project()
    }

    pub fn plugins(&self) -> &[Plugin] {
        self.plugins.get_or_init(|| plugins::resolve(&self.plugin_choices()))
    }

    fn plugin_choices(&self) -> plugins::Choices<'_> {
        let switches = self
            .values("enabledPlugins")
            .flat_map(|(file, plugins)| plugins.members().map(move |plugin| (file.kind, plugin)));
        let is_trusted = || self.home.any_clone.is_some() || self.is_trusted();
        let at_start =
            self.project_folders().iter().filter(|it| it.project.as_deref() == self.start());
        let of_project = at_start.flat_map(ConfigFolder::plugin_roots).filter(|_| is_trusted());
        let in_skills = self.home.folder.plugin_roots().chain(of_project);
        plugins::Choices {
            home: self.home,
            switches: switches.collect(),
            in_skills: in_skills.filter(|_| self.home.has(Feature::PluginsInSkills)).collect(),
            in_skills_disabled_by: self.disabled_by(Part::PluginsInSkills, LayerKind::User),
            project: self.place.iter().flat_map(|it| [&*it.start, &it.root, &it.main]).collect(),
            allowed: self
                .setting("strictKnownMarketplaces")
                .or_else(|| self.setting("allowedMarketplaces")),
            blocked: self.setting("blockedMarketplaces"),
        }
    }

    /// Policy that cannot be read from here, and that may take the place of the managed files.
    pub fn unread_policy(&self) -> Vec<PathBuf> {
        let (files, remote) = (&self.context().files, self.home.folder.path.join(REMOTE_SETTINGS));
        let is_empty = |file: JsonFile| file.root().children().next().is_none();
        let has_policy = !files.json(&remote).is_ok_and(|file| file.is_none_or(is_empty));
        let profile = Some(DEVICE_PROFILE.into())
            .filter(|it: &PathBuf| cfg!(target_os = "macos") && files.is_present(it));
        let helper = self.setting(POLICY_HELPER).and_then(Node::as_str).map(PathBuf::from);
        has_policy.then_some(remote).into_iter().chain(profile).chain(helper).collect()
    }

    pub fn extensions_of<'p>(&self, plugin: &'p Contents) -> &'p Extensions {
        plugin.extensions(self.context())
    }
}

/// Whether the `.claude/` in `folder` is the home itself, and so is no project's.
pub fn holds_the_home(context: &Context, folder: &Path) -> bool {
    let own = folder.join(CLAUDE_FOLDER);
    own == context.home
        || context.files.is_same_file(&own, &context.home)
        || context.files.presence(&own).is_surely_absent()
            && context.files.real_path(&own) == context.files.real_path(&context.home)
}
