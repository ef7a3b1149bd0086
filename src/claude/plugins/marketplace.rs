//! `.claude-plugin/marketplace.json`: the plugins that a folder offers.

use std::path::{Path, PathBuf};

use super::manifest;
use crate::claude::document::{ConfigFile, Cost, Flaw};
use crate::claude::facts::extensions::MARKETPLACE_KEYS;
use crate::claude::facts::files::PLUGIN_MANIFEST;
use crate::syntax::json::{JsonType, Node};
use crate::syntax::source::Span;
use crate::system::context::Context;
use crate::system::files::Files;

pub struct Marketplace {
    folder: PathBuf,
    pub file: ConfigFile,
}

/// Where an entry's plugin comes from.
pub enum PluginSource {
    /// A folder of the marketplace, and the place that names it.
    Local(PathBuf, Span),
    Remote,
    /// Claude Code installs nothing from this entry. The others still work.
    Refused(Flaw),
}

impl Marketplace {
    pub fn read(context: &Context, folder: &Path) -> Self {
        let file = ConfigFile::read(context, &folder.join(".claude-plugin/marketplace.json"));
        Self { folder: folder.to_owned(), file }
    }

    /// The first reason why a file that parses is refused whole.
    pub fn flaw(&self) -> Option<Flaw> {
        let root = self.file.root()?;
        if let Some(flaw) = bad_name(root, &[" ", "/", "\\", ".."], Cost::File) {
            return Some(flaw);
        }
        MARKETPLACE_KEYS.into_iter().find_map(|(key, shape)| match root.at(key) {
            Some(value) if shape.admits(value) => None,
            Some(value) => Some(Flaw::wrong(key, value, shape, Cost::File)),
            None => Some(lacks(root, format!("a marketplace needs `{key}`"), Cost::File)),
        })
    }

    pub fn sources(&self) -> impl Iterator<Item = PluginSource> {
        self.entries().map(|entry| {
            flaw_of_entry(entry).map_or_else(|| self.source_in(entry), PluginSource::Refused)
        })
    }

    pub fn entry(&self, name: &str) -> Option<Node<'_>> {
        self.entries().find(|entry| entry.text_at("name") == Some(name))
    }

    pub fn source_of(&self, name: &str) -> Option<PluginSource> {
        Some(self.source_in(self.entry(name)?))
    }

    /// The entries that cannot stand beside their plugin's own manifest.
    pub fn conflicts(&self, files: &Files) -> impl Iterator<Item = Flaw> {
        self.entries().filter_map(|entry| match self.source_in(entry) {
            PluginSource::Local(root, _) if files.is_present(&root.join(PLUGIN_MANIFEST)) => {
                manifest::conflict(entry)
            }
            _ => None,
        })
    }

    fn entries(&self) -> impl Iterator<Item = Node<'_>> {
        self.file.at("plugins").into_iter().flat_map(Node::items)
    }

    fn source_in(&self, entry: Node<'_>) -> PluginSource {
        let Some(source) = entry.get("source") else {
            return PluginSource::Refused(lacks(entry, "this entry needs a `source`", Cost::Value));
        };
        let refused = |cause| PluginSource::Refused(Flaw::new(source.span(), cause, Cost::Value));
        let local = |path: PathBuf| PluginSource::Local(path.components().collect(), source.span());
        match (source.as_str(), self.file.at("metadata.pluginRoot").and_then(Node::as_str)) {
            (None, _) if source.is(JsonType::Object) => PluginSource::Remote,
            (None, _) => refused("`source` must be a path or an object"),
            (Some(path), _) if path.split('/').any(|part| part == "..") => {
                refused("a `source` cannot have `..`")
            }
            (Some(path), _) if path == "." || path.starts_with("./") => {
                local(self.folder.join(path))
            }
            (Some(name), Some(base)) if !name.starts_with('/') => {
                local(self.folder.join(base).join(name))
            }
            (Some(_), _) => refused("a `source` that is a path must start with `./`"),
        }
    }
}

/// What stops an installation, wherever the source leads.
fn flaw_of_entry(entry: Node<'_>) -> Option<Flaw> {
    if entry.text_at("name").is_none() {
        return Some(lacks(entry, "this entry needs a `name`", Cost::Value));
    }
    if let Some(flaw) = bad_name(entry, &[" "], Cost::Value) {
        return Some(flaw);
    }
    if let Some(author) = entry.get("author").filter(|author| author.text_at("name").is_none()) {
        return Some(lacks(author, "`author` must be an object with a `name`", Cost::Value));
    }
    let remote = entry.get("source").filter(|source| source.is(JsonType::Object))?;
    let cause = match remote.text_at("source") {
        None => "a `source` object says its kind in a `source` of its own, such as \"github\"",
        Some("git") => "a git repository is a `source` of the kind \"url\"",
        Some("local" | "path" | "directory" | "file") => {
            "a folder's `source` is only its path, such as \"./plugins/kit\""
        }
        Some(_) => return None,
    };
    Some(lacks(remote, cause, Cost::Value))
}

fn bad_name(object: Node<'_>, forbidden: &[&str], cost: Cost) -> Option<Flaw> {
    let name = object.get("name")?;
    let found = forbidden.iter().find(|it| name.as_str().is_some_and(|name| name.contains(*it)))?;
    let found = if *found == " " { "a space".to_owned() } else { format!("`{found}`") };
    Some(Flaw::new(name.span(), format!("this `name` cannot have {found}"), cost))
}

/// An object's first key says more than its bracket.
fn lacks(object: Node<'_>, cause: impl Into<String>, cost: Cost) -> Flaw {
    Flaw::new(object.members().next().map_or_else(|| object.span(), Node::key_span), cause, cost)
}
