//! What `claude plugin` recorded: the marketplaces, and where each plugin is installed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::manifest::entries;
use super::{Marketplace, PluginSource};
use crate::claude::document::ConfigFile;
use crate::claude::facts::extensions::RECORDLESS_MARKETPLACES;
use crate::syntax::json::Node;
use crate::syntax::json::{JsonFile, JsonType};
use crate::system::context::Context;

/// Why an enabled plugin is not there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absence {
    /// Its id lacks `@marketplace`.
    NoMarketplace,
    /// One of the two records does not parse, or cannot be read.
    BrokenRecords,
    UnknownMarketplace,
    /// Claude Code can fetch it again.
    MarketplaceGone(PathBuf),
    /// A marketplace that is read in place.
    FolderGone(PathBuf),
    NotInstalled,
    CacheGone(PathBuf),
    /// It is installed only for this project.
    OtherProject(PathBuf),
    /// Only Claude Code knows where it keeps it.
    Unrecorded,
}

pub struct Records {
    folder: PathBuf,
    pub installed: ConfigFile,
    pub marketplaces: ConfigFile,
    listings: Mutex<HashMap<PathBuf, Arc<Marketplace>>>,
}

impl Records {
    pub fn read(context: &Context) -> Self {
        let folder = context
            .path_var("CLAUDE_CODE_PLUGIN_CACHE_DIR")
            .unwrap_or_else(|| context.home.join("plugins"));
        Self {
            installed: ConfigFile::read(context, &folder.join("installed_plugins.json")),
            marketplaces: ConfigFile::read(context, &folder.join("known_marketplaces.json")),
            folder,
            listings: Mutex::default(),
        }
    }

    pub fn installed_ids(&self) -> impl Iterator<Item = &str> {
        self.installed.at("plugins").into_iter().flat_map(Node::members).map(Node::key)
    }

    /// The folder that the plugin `id` loads from.
    pub fn locate(&self, context: &Context, id: &str) -> Result<PathBuf, Absence> {
        let (name, market) = id.split_once('@').ok_or(Absence::NoMarketplace)?;
        if RECORDLESS_MARKETPLACES.contains(&market) {
            return Err(Absence::Unrecorded);
        }
        if [&self.installed, &self.marketplaces]
            .iter()
            .any(|record| !record.is_absent() && record.root().is_none())
        {
            return Err(Absence::BrokenRecords);
        }
        let known = self.known(market).ok_or(Absence::UnknownMarketplace)?;
        let location = self.here(known.text_at("installLocation").unwrap_or_default());
        let is_in_place = known.text_at("source.source") == Some("directory");
        if is_absent(context, &location) {
            return Err(if is_in_place {
                Absence::FolderGone(location)
            } else {
                Absence::MarketplaceGone(location)
            });
        }
        if let Some(root) = Some(&location)
            .filter(|_| is_in_place)
            .and_then(|market| offered(&self.listing(context, market), name))
        {
            return if is_absent(context, &root) {
                Err(Absence::FolderGone(root))
            } else {
                Ok(root)
            };
        }
        let roots: Vec<_> = self
            .records_of(id)
            .filter_map(|record| record.text_at("installPath"))
            .map(|path| self.here(path))
            .collect();
        match (roots.iter().find(|root| !is_absent(context, root)), roots.first()) {
            (Some(root), _) => Ok(root.clone()),
            (None, Some(root)) => Err(Absence::CacheGone(root.clone())),
            (None, None) => Err(Absence::NotInstalled),
        }
    }

    fn known(&self, market: &str) -> Option<Node<'_>> {
        self.marketplaces.root()?.get(market)
    }

    /// Where the marketplace comes from.
    pub(super) fn source_of(&self, market: &str) -> Option<Node<'_>> {
        self.known(market)?.get("source")
    }

    /// Older versions keep one record, newer ones a record for each scope.
    fn records_of(&self, id: &str) -> impl Iterator<Item = Node<'_>> {
        let records = self.installed.at("plugins").and_then(|plugins| plugins.get(id));
        entries(records).filter(|record| record.is(JsonType::Object))
    }

    fn listing(&self, context: &Context, folder: &Path) -> Arc<Marketplace> {
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || Arc::new(Marketplace::read(context, folder));
        Arc::clone(listings.entry(folder.to_owned()).or_insert_with(read))
    }

    /// What the marketplace says of the plugin `id`. A copy in its record comes first.
    pub(super) fn entry_of(&self, context: &Context, id: &str) -> Option<JsonFile> {
        let alone = |entry: Node<'_>| {
            JsonFile::parse_part(entry.span().file, entry.span().range).ok()?.ok()
        };
        if let Some(copy) = self.records_of(id).find_map(|record| record.get("entryDeclarations")) {
            return alone(copy);
        }
        let (name, market) = id.split_once('@')?;
        let folder = self.here(self.known(market)?.text_at("installLocation")?);
        alone(self.listing(context, &folder).entry(name)?)
    }

    /// A project that the plugin `id` is installed for, if it is not for the user or for `here`.
    pub(super) fn other_project(&self, id: &str, here: &[&Path]) -> Option<PathBuf> {
        let kind = self.source_of(id.split_once('@')?.1)?.text_at("source");
        let projects = self.records_of(id).map(|it| it.text_at("projectPath").map(Path::new));
        let projects: Vec<_> = projects.collect::<Option<_>>()?;
        let is_here = projects.iter().any(|project| here.contains(project));
        projects.first().filter(|_| !is_here && kind != Some("directory")).map(PathBuf::from)
    }

    /// Whether `path` is in a copy that Claude Code has fetched.
    pub fn is_fetched(&self, path: &Path) -> bool {
        path.starts_with(&self.folder)
    }

    /// A recorded path counts as one under this home, whatever home it names.
    fn here(&self, recorded: &str) -> PathBuf {
        let recorded = recorded.replace('\\', "/");
        let moved = ["cache", "marketplaces"].into_iter().find_map(|entry| {
            let (_, rest) = recorded.split_once(&format!("/plugins/{entry}/"))?;
            Some(self.folder.join(entry).join(rest))
        });
        moved.unwrap_or_else(|| self.folder.join(&recorded))
    }
}

/// What cannot be looked at is not known to be absent; reading it then gives the error.
fn is_absent(context: &Context, path: &Path) -> bool {
    matches!(context.files.metadata(path), Ok(None))
}

/// The folder of a plugin that lies inside its marketplace.
fn offered(market: &Marketplace, name: &str) -> Option<PathBuf> {
    match market.source_of(name)? {
        PluginSource::Local(folder, _) => Some(folder),
        PluginSource::Remote | PluginSource::Refused(_) => None,
    }
}
