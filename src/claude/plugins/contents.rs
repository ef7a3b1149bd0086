//! What one plugin's folder brings into a session.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::claude::document::{ConfigFile, Cost, Flaw};
use crate::claude::extensions::{ExtensionKind, Extensions};
use crate::claude::facts::events;
use crate::claude::facts::extensions::PLUGIN_PATH_KEYS;
use crate::claude::facts::files::SKILL_FILE;
use crate::claude::hooks::{self, Hook, Owner};
use crate::claude::inventory::{AuthoredFiles, AuthoredPath};
use crate::claude::origin::LayerKind;
use crate::model::file_error::FileError;
use crate::model::path::{folder_of, name_of, normalize_lexically};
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
    pub hook_files: Vec<ConfigFile>,
    pub server_files: Vec<ConfigFile>,
    /// A flaw that costs the file is the manifest's, and loses the whole plugin.
    pub flaws: Vec<Flaw>,
    pub hooks: Vec<Hook>,
    extensions: OnceLock<Extensions>,
    /// Folders that are inside `.claude-plugin`, and belong beside it.
    pub misplaced: Vec<PathBuf>,
}

impl Contents {
    pub fn read(context: &Context, name: &str, root: &Path) -> Self {
        let manifest = ConfigFile::read(context, &root.join(".claude-plugin/plugin.json"));
        let is_bare = |path: &Node<'_>| {
            path.as_str()
                .is_some_and(|path| !path.starts_with("./") && path != "." && !path.contains("://"))
        };
        let bare = |path: Node<'_>| Flaw {
            meant: path.as_str().map(|path| format!("\"./{path}\"")),
            ..Flaw::new(path.span(), "a path in a plugin's manifest must start with ./", Cost::File)
        };
        let is_no_file = |path: &Node<'_>| path.as_str().is_some_and(|path| !path.ends_with(".md"));
        let no_file = |path: Node<'_>| {
            Flaw::new(
                path.span(),
                "`agents` in a plugin's manifest must name .md files, not a folder",
                Cost::File,
            )
        };
        let flaws = PLUGIN_PATH_KEYS
            .iter()
            .flat_map(|key| entries(&manifest, key))
            .filter(is_bare)
            .map(bare)
            .chain(
                entries(&manifest, "agents")
                    .filter(|path| !is_bare(path))
                    .filter(is_no_file)
                    .map(no_file),
            )
            .collect();
        let documents = |key, usual| {
            paths(&manifest, key, usual)
                .iter()
                .map(|path| ConfigFile::read(context, &root.join(path)))
                .collect()
        };
        let mut contents = Self {
            name: manifest
                .root()
                .and_then(|manifest| manifest.text_at("name"))
                .unwrap_or(name)
                .to_owned(),
            root: root.to_owned(),
            hook_files: documents("hooks", "hooks/hooks.json"),
            server_files: documents("mcpServers", ".mcp.json"),
            manifest,
            flaws,
            hooks: Vec::new(),
            extensions: OnceLock::new(),
            misplaced: Vec::new(),
        };
        if contents.loads() {
            contents.read_hooks();

            contents.find_misplaced(context);
        }
        contents
    }

    pub fn loads(&self) -> bool {
        !matches!(self.manifest, ConfigFile::Invalid(_))
            && self.flaws.iter().all(|flaw| flaw.cost != Cost::File)
    }

    /// The objects that hold its servers. In a plugin `mcpServers` may be left out.
    pub fn server_tables(&self) -> impl Iterator<Item = Node<'_>> {
        let in_files = self.server_files.iter().filter_map(ConfigFile::root);
        let inline =
            entries(&self.manifest, "mcpServers").filter(|entry| entry.is(JsonType::Object));
        in_files.chain(inline).map(|table| table.get("mcpServers").unwrap_or(table))
    }

    fn find_misplaced(&mut self, context: &Context) {
        for (key, _) in KINDS {
            let folder = self.root.join(".claude-plugin").join(key);
            if self.manifest.at(key).is_none()
                && !context.files.is_present(&self.root.join(key))
                && context.files.presence(&folder).is_surely_a_folder()
            {
                self.misplaced.push(folder);
            }
        }
    }

    fn read_hooks(&mut self) {
        let inline = entries(&self.manifest, "hooks").filter(|entry| entry.is(JsonType::Object));
        let mut tables: Vec<_> = inline.map(|table| table.get("hooks").unwrap_or(table)).collect();
        let mut flaws = Vec::new();
        for file in self.hook_files.iter().filter_map(ConfigFile::root) {
            tables.extend(file.get("hooks"));
            let event = file.members().find(|member| events::named(member.key()).is_some());
            let cause = "events belong inside an outer `hooks` key";
            flaws.extend(event.map(|event| Flaw::new(event.key_span(), cause, Cost::Value)));
        }
        let owner = Owner::Plugin(self.root.clone());
        for table in tables {
            self.hooks.extend(hooks::read(table, LayerKind::Plugin, &owner, &mut flaws));
        }
        for flaw in flaws {
            self.flaws.push(if flaw.cost == Cost::File {
                Flaw { cost: Cost::Value, ..flaw }
            } else {
                flaw
            });
        }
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
            let mut folders = paths(&self.manifest, key, key);
            // The manifest's skills add to the usual folder; its agents and commands replace it.
            if kind != ExtensionKind::Skill
                && self.manifest.at(key).is_some_and(|_| !self.names(key, key))
            {
                folders.remove(0);
            }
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

    fn names(&self, key: &str, folder: &str) -> bool {
        entries(&self.manifest, key)
            .filter_map(Node::as_str)
            .any(|path| inside(path) == Path::new(folder))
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

/// The value at `key`, or its items.
fn entries<'a>(manifest: &'a ConfigFile, key: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    manifest.at(key).into_iter().flat_map(|value| value.items().chain([value]))
}

fn inside(path: &str) -> PathBuf {
    normalize_lexically(Path::new(path.trim_start_matches('/')))
}

/// The usual place, then the others that the manifest names.
fn paths(manifest: &ConfigFile, key: &str, usual: &str) -> Vec<PathBuf> {
    let is_bundle = |path: &str| path.ends_with(".mcpb") || path.ends_with(".dxt");
    let named =
        entries(manifest, key).filter_map(Node::as_str).filter(|path| !is_bundle(path)).map(inside);
    [usual.into()].into_iter().chain(named.filter(|path| path != Path::new(usual))).collect()
}
