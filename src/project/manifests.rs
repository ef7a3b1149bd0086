//! Manifests: which projects are managed, and what each is to have. Each part of one is read by
//! itself, so that a fault spoils only what depends on that part.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use strum::VariantArray;

use super::source::Source;
use crate::model::file_error::FileError;
use crate::model::path::name_of;
use crate::model::text::pattern;
use crate::syntax::json::JsonFile;
use crate::system::context::Context;

const FOLDER: &str = "provisions";

/// The port ledger shares the folder, and is no manifest.
const PORT_LEDGER: &str = "ports.json";

/// What a manifest can list. Each is also the name of a folder.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    schemars::JsonSchema,
    strum::Display,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ItemKind {
    Skills,
    Commands,
    Agents,
    Runbooks,
}

/// A name that is one file name, so it cannot lead out of its folder.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct ItemName(pub String);

impl TryFrom<String> for ItemName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        if name.trim().is_empty() || name.starts_with('.') || name.contains(['/', '\\', '\0']) {
            return Err("a name is not empty, holds no slash and does not start with a dot");
        }
        Ok(Self(name))
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Ritual {
    pub key: String,
    pub every_days: NonZeroU64,
    pub grace_days: Option<u64>,
}

#[derive(Debug)]
pub struct Manifest {
    pub file: JsonFile,
    pub project: Option<String>,
    /// The real folder that it manages.
    pub path: PathBuf,
}

impl Manifest {
    fn read(context: &Context, path: &Path) -> Result<Option<Self>, FileError> {
        let Some(file) = context.files.json_object(path)? else { return Ok(None) };
        let folder = file
            .field::<String>("/_meta/path")?
            .ok_or_else(|| file.fault("/_meta/path", "is missing"))?;
        let folder = Path::new(folder.trim());
        if !folder.is_absolute() && !folder.starts_with("~") {
            return Err(file.fault("/_meta/path", "must start with / or ~/"));
        }
        let project =
            file.field::<String>("/_meta/project")?.filter(|name| !name.trim().is_empty());
        Ok(Some(Self { path: context.files.real_path(&context.resolve(folder)), project, file }))
    }

    pub fn items(&self, kind: ItemKind) -> Result<Vec<ItemName>, FileError> {
        Ok(self.file.field(&format!("/{kind}"))?.unwrap_or_default())
    }

    /// The names in each list that can be read.
    pub fn listed(&self) -> BTreeMap<ItemKind, Vec<String>> {
        let names =
            |kind| self.items(kind).unwrap_or_default().into_iter().map(|name| name.0).collect();
        ItemKind::VARIANTS.iter().map(|&kind| (kind, names(kind))).collect()
    }

    pub fn rituals(&self) -> Result<Vec<Ritual>, FileError> {
        let rituals: Vec<Ritual> = self.file.field("/rituals")?.unwrap_or_default();
        let mut keys = std::collections::HashSet::new();
        match rituals.iter().position(|ritual| !keys.insert(&ritual.key)) {
            Some(index) => Err(self.file.fault(&format!("/rituals/{index}/key"), "is used twice")),
            None => Ok(rituals),
        }
    }
}

#[derive(Debug)]
pub struct Manifests {
    pub folder: PathBuf,
    /// The folder is the source's, so every project is expected to have a manifest.
    pub are_expected: bool,
    pub found: Vec<Manifest>,
    pub broken: Vec<Broken>,
    by_path: HashMap<PathBuf, Vec<usize>>,
}

/// A manifest that does not load.
#[derive(Debug)]
pub struct Broken {
    pub error: FileError,
    /// The folder that its text seems to name.
    pub path: Option<PathBuf>,
}

impl Broken {
    fn new(context: &Context, error: FileError) -> Self {
        let text = context.files.text(&error.path).ok().flatten().unwrap_or_default();
        let named = pattern(r#""path"\s*:\s*"([/~][^"]*)""#).captures(&text);
        Self {
            path: named
                .map(|named| context.files.real_path(&context.resolve(Path::new(&named[1])))),
            error,
        }
    }

    /// Whether it was probably meant for the checkout at `root`.
    pub fn is_of(&self, root: &Path) -> bool {
        self.path.as_ref().map_or_else(
            || self.error.path.file_stem() == root.file_name(),
            |path| root.starts_with(path),
        )
    }
}

impl Manifests {
    pub fn read(context: &Context, source: Option<&Source>) -> Self {
        let in_source = source
            .map(|source| source.root.join(FOLDER))
            .filter(|folder| context.files.presence(folder).may_be_a_folder());
        let mut manifests = Self {
            are_expected: in_source.is_some(),
            folder: in_source.unwrap_or_else(|| context.provisions_dir.clone()),
            found: Vec::new(),
            broken: Vec::new(),
            by_path: HashMap::new(),
        };
        let entries = context.files.paths_in(&manifests.folder).unwrap_or_else(|error| {
            manifests.broken.push(Broken::new(context, error));
            Vec::new()
        });
        for file in entries.iter().filter(|file| is_manifest_name(&name_of(file))) {
            match Manifest::read(context, file) {
                Ok(manifest) => manifests.found.extend(manifest),
                Err(error) => manifests.broken.push(Broken::new(context, error)),
            }
        }
        for (index, manifest) in manifests.found.iter().enumerate() {
            manifests.by_path.entry(manifest.path.clone()).or_default().push(index);
        }
        manifests
    }

    /// The manifest whose path holds `root`; of several, the closest.
    pub fn managing(&self, root: &Path) -> Option<&Manifest> {
        root.ancestors().find_map(|folder| self.of_path(folder).next())
    }

    /// Those that name exactly this folder. Only the first is used.
    pub fn of_path(&self, folder: &Path) -> impl Iterator<Item = &Manifest> + use<'_> {
        self.by_path.get(folder).into_iter().flatten().map(|&index| &self.found[index])
    }

    /// Where the manifest of a project called `name` belongs; `None` for a name that no manifest can have.
    pub fn file_for(&self, name: &str) -> Option<PathBuf> {
        let file = format!("{}.json", ItemName::try_from(name.to_owned()).ok()?.0);
        is_manifest_name(&file).then(|| self.folder.join(file))
    }
}

fn is_manifest_name(file: &str) -> bool {
    file.ends_with(".json") && !file.starts_with('.') && file != PORT_LEDGER
}
