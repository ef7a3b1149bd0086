//! The links that a managed project should have in its `.claude/`, and the state of each.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use strum::VariantArray;

use super::manifests::{ItemKind, Manifest};
use super::roots::Project;
use crate::claude::under_this_home;
use crate::model::file_error::FileError;
use crate::model::path::folder_of;
use crate::model::path::name_of;
use crate::system::context::Context;

/// The home's own items of these kinds are linked into every managed project.
const UNIVERSAL: [ItemKind; 2] = [ItemKind::Commands, ItemKind::Agents];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ProvisionState {
    Linked,
    Missing,
    /// A link that leads nowhere, or that was made under another home.
    Dead,
    /// A real file, or a link to something else, has the link's place.
    Shadowed,
    /// Listed, but not in the registry.
    Unknown,
}

#[derive(Debug)]
pub struct Provision {
    pub kind: ItemKind,
    pub item: String,
    pub link: PathBuf,
    pub target: PathBuf,
    /// The manifest lists it; otherwise it is one of the home's own.
    pub listed: bool,
    pub state: ProvisionState,
    /// Its folder is a file, or leads out of the project, so no link can be made.
    pub is_blocked: bool,
}

#[derive(Debug, Default)]
pub struct Provisions {
    pub wanted: Vec<Provision>,
    /// Lists in the manifest, or folders in the home, that could not be read.
    pub errors: Vec<FileError>,
}

impl Provisions {
    /// Nothing is wanted of a project that is not managed.
    pub fn of(context: &Context, project: &Project<'_>) -> Self {
        let mut provisions = Self::default();
        let Ok(Some(manifest)) = project.manifest else { return provisions };
        let mut taken = HashSet::new();
        for &kind in ItemKind::VARIANTS {
            let lists =
                [(true, listed(context, manifest, kind)), (false, universal(context, kind))];
            for (listed, targets) in lists {
                let targets = targets.unwrap_or_else(|error| {
                    provisions.errors.push(error);
                    Vec::new()
                });
                for target in targets {
                    let file = name_of(&target);
                    let link = project.root.join(".claude").join(kind.to_string()).join(&file);
                    if taken.insert(link.clone()) {
                        let (item, state) = (
                            file.trim_end_matches(".md").to_owned(),
                            state(context, &link, &target),
                        );
                        let (files, folder) = (&context.files, folder_of(&link));
                        let is_blocked = state != ProvisionState::Linked
                            && (!project.contains(files, folder)
                                || folder
                                    .ancestors()
                                    .any(|it| files.presence(it).is_surely_a_file()));
                        provisions.wanted.push(Provision {
                            is_blocked,
                            kind,
                            item,
                            link,
                            target,
                            listed,
                            state,
                        });
                    }
                }
            }
        }
        provisions
    }
}

pub fn registry(context: &Context) -> PathBuf {
    context.home.join("registry")
}

fn listed(
    context: &Context,
    manifest: &Manifest,
    kind: ItemKind,
) -> Result<Vec<PathBuf>, FileError> {
    let folder = registry(context).join(kind.to_string());
    let target = |name: &str| {
        let (exact, markdown) = (folder.join(name), folder.join(format!("{name}.md")));
        let is_exact = kind == ItemKind::Skills
            || name.ends_with(".md")
            || context.files.presence(&exact).may_be_there()
                && context.files.presence(&markdown).is_surely_absent();
        if is_exact { exact } else { markdown }
    };
    Ok(manifest.items(kind)?.iter().map(|name| target(&name.0)).collect())
}

fn universal(context: &Context, kind: ItemKind) -> Result<Vec<PathBuf>, FileError> {
    if !UNIVERSAL.contains(&kind) {
        return Ok(Vec::new());
    }
    let is_item = |path: &PathBuf| {
        let name = name_of(path);
        name.ends_with(".md")
            && !name.starts_with('.')
            && !name.eq_ignore_ascii_case("README.md")
            && context.files.presence(path).may_be_a_file()
    };
    Ok(context
        .files
        .paths_in(&context.home.join(kind.to_string()))?
        .into_iter()
        .filter(is_item)
        .collect())
}

fn state(context: &Context, link: &Path, target: &Path) -> ProvisionState {
    let made_elsewhere =
        || context.files.link_target(link).and_then(|written| under_this_home(context, &written));
    if context.files.presence(target).is_surely_absent() {
        ProvisionState::Unknown
    } else if context.files.is_same_file(link, target) {
        ProvisionState::Linked
    } else if !context.files.is_present(link) {
        ProvisionState::Missing
    } else if context.files.is_dead_link(link) || made_elsewhere().as_deref() == Some(target) {
        ProvisionState::Dead
    } else {
        ProvisionState::Shadowed
    }
}
