//! What `claude plugin` recorded: the marketplaces, and where each plugin is installed.

use std::path::{Path, PathBuf};

use super::{Marketplace, PluginSource};
use crate::claude::document::ConfigFile;
use crate::claude::facts::extensions::RECORDLESS_MARKETPLACES;
use crate::syntax::json::Node;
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
    /// Only Claude Code knows where it keeps it.
    Unrecorded,
}

#[derive(Debug)]
pub struct Records {
    folder: PathBuf,
    pub installed: ConfigFile,
    pub marketplaces: ConfigFile,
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
        let known = self.marketplaces.root().and_then(|markets| markets.get(market));
        let known = known.ok_or(Absence::UnknownMarketplace)?;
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
            .and_then(|market| offered(context, market, name))
        {
            return if is_absent(context, &root) {
                Err(Absence::FolderGone(root))
            } else {
                Ok(root)
            };
        }
        let records = self.installed.at("plugins").and_then(|plugins| plugins.get(id));
        // Older versions keep one record, newer ones a record for each scope.
        let records = records.into_iter().flat_map(|records| records.items().chain([records]));
        let roots: Vec<_> = records
            .filter_map(|record| record.text_at("installPath"))
            .map(|path| self.here(path))
            .collect();
        match (roots.iter().find(|root| !is_absent(context, root)), roots.first()) {
            (Some(root), _) => Ok(root.clone()),
            (None, Some(root)) => Err(Absence::CacheGone(root.clone())),
            (None, None) => Err(Absence::NotInstalled),
        }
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
fn offered(context: &Context, market: &Path, name: &str) -> Option<PathBuf> {
    match Marketplace::read(context, market).source_of(name)? {
        PluginSource::Local(folder, _) => Some(folder),
        PluginSource::Remote | PluginSource::Refused(_) => None,
    }
}
