//! What one plugin's folder brings into a session.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::manifest::{self, entries};
use crate::claude::document::{ConfigFile, Cost, Flaw};
use crate::claude::extensions::{ExtensionKind, Extensions};
use crate::claude::facts::events;
use crate::claude::facts::files::PLUGIN_FOLDER;
use crate::claude::facts::files::PLUGIN_MANIFEST;
use crate::claude::facts::files::SERVERS_FILE;
use crate::claude::facts::files::SKILL_FILE;
use crate::claude::facts::servers::SERVERS_KEY;
use crate::claude::facts::versions::{Feature, Version};
use crate::claude::hooks::{self, Hook, Owner};
use crate::claude::inventory::{AuthoredFiles, AuthoredPath};
use crate::claude::launch::Launch;
use crate::claude::origin::LayerKind;
use crate::claude::origin::Sourced;
use crate::claude::template::with_variables;
use crate::model::file_error::FileError;
use crate::model::path::{folder_of, name_of, normalize_lexically};
use crate::syntax::json::JsonFile;
use crate::syntax::json::{JsonType, Node};
use crate::system::context::Context;

/// Each kind's key in the manifest, which is also its usual folder.
const KINDS: [(&str, ExtensionKind); 3] = [
    ("skills", ExtensionKind::Skill),
    ("agents", ExtensionKind::Agent),
    ("commands", ExtensionKind::Command),
];

#[derive(Debug)]
pub struct Contents {
    pub name: String,
    pub root: PathBuf,
    /// `.claude-plugin/plugin.json`, which is optional.
    pub manifest: ConfigFile,
    /// What its marketplace says of it.
    entry: Option<JsonFile>,
    pub hook_files: Vec<ConfigFile>,
    pub language_files: Vec<ConfigFile>,
    pub server_files: Vec<ConfigFile>,
    /// A flaw that costs its file loses the whole plugin.
    pub flaws: Vec<Flaw>,
    pub hooks: Vec<Hook>,
    extensions: OnceLock<Extensions>,
    /// Folders that are inside `.claude-plugin`, and belong beside it.
    pub misplaced: Vec<PathBuf>,
}

impl Contents {
    pub fn read(
        context: &Context,
        version: Option<Version>,
        name: &str,
        root: &Path,
        entry: Option<JsonFile>,
    ) -> Self {
        let manifest = ConfigFile::read(context, &root.join(PLUGIN_MANIFEST));
        let flaws = manifest.root().map(|own| {
            let conflict = entry.as_ref().and_then(|entry| manifest::conflict(entry.root()));
            conflict.into_iter().chain(manifest::flaws(&context.files, root, own)).collect()
        });
        let mut contents = Self {
            name: manifest.at("name").and_then(Node::as_str).unwrap_or(name).to_owned(),
            root: root.to_owned(),
            flaws: flaws.unwrap_or_default(),
            manifest,
            entry,
            hook_files: Vec::new(),
            server_files: Vec::new(),
            language_files: Vec::new(),
            hooks: Vec::new(),
            extensions: OnceLock::new(),
            misplaced: Vec::new(),
        };
        if contents.loads() {
            // One listing answers for all that most plugins lack.
            drop(context.files.list(root));
            contents.hook_files = contents.documents(context, "hooks", "hooks/hooks.json");
            contents.server_files = contents.documents(context, SERVERS_KEY, SERVERS_FILE);
            contents.language_files = contents.documents(context, "lspServers", ".lsp.json");
            contents.read_hooks(version);
            contents.find_misplaced(context);
        }
        contents
    }

    /// What the manifest has under `key`; without a manifest, what the marketplace's entry has.
    fn declared(&self, key: &str) -> Option<Node<'_>> {
        self.manifest.root().or(self.entry.as_ref().map(JsonFile::root))?.at(key)
    }

    fn in_entry(&self, key: &str) -> Option<Node<'_>> {
        self.entry.as_ref()?.root().get(key)
    }

    /// The file in the `usual` place, and the others that are named under `key`.
    fn documents(&self, context: &Context, key: &str, usual: &str) -> Vec<ConfigFile> {
        let named = if key == "hooks" { self.manifest.at(key) } else { self.declared(key) };
        paths(named, usual)
            .iter()
            .map(|path| ConfigFile::read(context, &self.root.join(path)))
            .collect()
    }

    /// The ids of the plugins that it needs. A bare name is one in its own `marketplace`.
    pub fn dependencies<'a>(
        &'a self,
        marketplace: &'a str,
    ) -> impl Iterator<Item = Sourced<String>> + 'a {
        self.declared("dependencies").into_iter().flat_map(Node::items).filter_map(move |needed| {
            let mut parts = needed.as_str().or(needed.text_at("name"))?.split('@');
            let name = parts.next()?;
            let market = parts.next().or(needed.text_at("marketplace")).unwrap_or(marketplace);
            Some(Sourced { value: format!("{name}@{market}"), span: needed.span() })
        })
    }

    /// Each of its language servers, by name.
    pub fn language_servers(&self) -> impl Iterator<Item = (&str, Launch)> {
        let inline = entries(self.declared("lspServers")).filter(|it| it.is(JsonType::Object));
        let tables = self.language_files.iter().filter_map(ConfigFile::root).chain(inline);
        tables.flat_map(Node::members).filter_map(|server| {
            Some((server.key(), Launch::declared_by(server)?.without_shell(with_variables)))
        })
    }

    /// The shell commands that it keeps running beside a session.
    pub fn monitors(&self, context: &Context) -> Vec<Launch> {
        let inline = self.declared("monitors").or(self.declared("experimental.monitors"));
        let file = context.files.json(&self.root.join("monitors/monitors.json")).ok().flatten();
        let list = inline.or(file.as_ref().map(JsonFile::root)).into_iter().flat_map(Node::items);
        list.filter_map(|monitor| Launch::of_line(monitor.get("command")?)).collect()
    }

    pub fn loads(&self) -> bool {
        !matches!(self.manifest, ConfigFile::Invalid(_))
            && self.flaws.iter().all(|flaw| flaw.cost != Cost::File)
    }

    /// The objects that hold its servers. In a plugin `mcpServers` may be left out.
    pub fn server_tables(&self) -> impl Iterator<Item = Node<'_>> {
        let in_files = self.server_files.iter().filter_map(ConfigFile::root);
        let inline = entries(self.declared(SERVERS_KEY)).filter(|entry| entry.is(JsonType::Object));
        in_files.chain(inline).map(|table| table.get(SERVERS_KEY).unwrap_or(table))
    }

    fn find_misplaced(&mut self, context: &Context) {
        for (key, _) in KINDS {
            let folder = self.root.join(PLUGIN_FOLDER).join(key);
            if self.manifest.at(key).is_none()
                && !context.files.is_present(&self.root.join(key))
                && context.files.presence(&folder).is_surely_a_folder()
            {
                self.misplaced.push(folder);
            }
        }
    }

    fn read_hooks(&mut self, version: Option<Version>) {
        let inline = entries(self.manifest.at("hooks")).filter(|entry| entry.is(JsonType::Object));
        let mut tables: Vec<_> = inline.map(|table| table.get("hooks").unwrap_or(table)).collect();
        let mut flaws = Vec::new();
        for file in self.hook_files.iter().filter_map(ConfigFile::root) {
            tables.extend(file.get("hooks"));
            let stray = file.members().filter_map(|it| Some((it, events::named(it.key())?)));
            flaws.extend(stray.max_by_key(|(_, event)| event.is_strict).map(|(member, event)| {
                let cost = if event.is_strict { Cost::File } else { Cost::Value };
                Flaw::new(member.key_span(), "events belong inside an outer `hooks` key", cost)
            }));
        }
        let owner = Owner::Plugin(self.root.clone());
        let mut read = |table| hooks::read(table, LayerKind::Plugin, &owner, &mut flaws);
        let mut all: Vec<_> = tables.into_iter().flat_map(&mut read).collect();
        if let Some(table) = self.in_entry("hooks").filter(|it| it.is(JsonType::Object)) {
            let stays = |hook: &Hook| {
                self.manifest.at("hooks").is_some()
                    || !self.manifest.is_absent() && table.get(hook.event.name).is_none()
            };
            all.retain(stays);
            all.extend(read(table));
        }
        let is_refused = |hook: &mut Hook| {
            let line = hook.launch.as_ref().filter(|launch| launch.args.is_none());
            line.is_some_and(|it| it.command.contains("${user_config."))
                && Feature::OptionsRefusedInShell.is_in(version)
        };
        flaws.extend(all.extract_if(.., is_refused).map(|hook| {
            let cause = "`${user_config.…}` is refused in a shell line; pass it in `args`";
            Flaw::new(hook.span.clone(), cause, Cost::Hook { can_block: hook.can_block() })
        }));
        self.hooks = all;
        self.flaws.extend(flaws);
    }

    /// Its skills, agents and commands, which are read when they are first asked for.
    pub fn extensions(&self, context: &Context) -> &Extensions {
        self.extensions.get_or_init(|| {
            if self.loads() { self.read_extensions(context) } else { Extensions::default() }
        })
    }

    fn read_extensions(&self, context: &Context) -> Extensions {
        let mut extensions = Extensions::default();
        for (key, kind) in KINDS {
            let (own, offered) = (self.manifest.at(key), self.in_entry(key));
            let mut folders = paths(own, key);
            // The manifest's skills add to the usual folder; its agents and commands replace it.
            let names_usual =
                entries(own).filter_map(Node::as_str).any(|it| inside(it) == Path::new(key));
            if kind != ExtensionKind::Skill && own.is_some() && !names_usual {
                folders.remove(0);
            }
            folders.extend(paths(offered, key).into_iter().skip(1));
            let mut found: Vec<_> = folders
                .iter()
                .flat_map(|folder| self.files_of(context, kind, folder, &mut extensions.errors))
                .collect();
            // `commands` may also be a table from each name to its file.
            let table = self.manifest.at(key).filter(|_| kind == ExtensionKind::Command);
            found.extend(table.into_iter().flat_map(Node::members).filter_map(|command| {
                let path = self.root.join(inside(command.text_at("source")?));
                Some((command.key().to_owned(), AuthoredPath { path, vendored: false }))
            }));
            let mut wanted: Vec<_> =
                found.iter().map(|(name, file)| (kind, name.clone(), file)).collect();
            wanted.sort_by_key(|(.., file)| &file.path);
            wanted.dedup_by_key(|(.., file)| &file.path);
            extensions.add(context, LayerKind::Plugin, &wanted);
        }
        for extension in &mut extensions.found {
            extension.name = format!("{}:{}", self.name, extension.name);
        }
        extensions
    }

    fn files_of(
        &self,
        context: &Context,
        kind: ExtensionKind,
        entry: &Path,
        errors: &mut Vec<FileError>,
    ) -> Vec<(String, AuthoredPath)> {
        let folder = self.root.join(entry);
        if kind == ExtensionKind::Skill {
            let listing = context.files.paths_in(&folder).unwrap_or_else(|error| {
                errors.push(error);
                Vec::new()
            });
            let skills = listing.iter().map(|entry| {
                if entry.ends_with(SKILL_FILE) { entry.clone() } else { entry.join(SKILL_FILE) }
            });
            return skills
                .map(|path| (name_of(folder_of(&path)), AuthoredPath { path, vendored: false }))
                .collect();
        }
        let inventory = AuthoredFiles::of_entry(&context.files, &self.root, entry);
        errors.extend(inventory.errors);
        let named = |file: AuthoredPath| {
            let below =
                file.path.strip_prefix(&folder).ok().filter(|below| !below.as_os_str().is_empty());
            let name = below.map_or_else(
                || name_of(&file.path),
                |below| below.to_string_lossy().replace('/', ":"),
            );
            (name.trim_end_matches(".md").to_owned(), file)
        };
        inventory.markdown.into_iter().map(named).collect()
    }
}

fn inside(path: &str) -> PathBuf {
    normalize_lexically(Path::new(path.trim_start_matches('/')))
}

/// The usual place, then the others that are `named`.
fn paths(named: Option<Node<'_>>, usual: &str) -> Vec<PathBuf> {
    let is_bundle = |path: &str| path.ends_with(".mcpb") || path.ends_with(".dxt");
    let named = entries(named).filter_map(Node::as_str).filter(|path| !is_bundle(path)).map(inside);
    [usual.into()].into_iter().chain(named.filter(|path| path != Path::new(usual))).collect()
}
