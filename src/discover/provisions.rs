//! The links that a managed project should have in its `.claude/`, and the state of each.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use strum::VariantArray;

use super::manifests::{ItemKind, Manifest};
use super::projects::Project;
use crate::claude::under_this_home;
use crate::model::finding::{Consequence, Finding, Id, Remedy};
use crate::model::path::{folder_of, name_of};
use crate::model::shell::ShellLine;
use crate::system::context::Context;
use crate::system::read::{self, FileError};

/// The home's own items of these kinds are linked into every managed project.
const UNIVERSAL: [ItemKind; 2] = [ItemKind::Commands, ItemKind::Agents];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum State {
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
    pub state: State,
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
                        provisions.wanted.push(Provision {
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

    /// The links' faults, joined to the `dead_links` that were found in the project. A dead link
    /// that the manifest explains is reported once, from here.
    pub fn findings(&self, project: &Project<'_>, mut dead_links: Vec<Finding>) -> Vec<Finding> {
        let explained: HashSet<_> = self.wanted.iter().map(|provision| &provision.link).collect();
        dead_links
            .retain(|finding| finding.path.as_ref().is_none_or(|path| !explained.contains(path)));
        let unread = |error: &FileError| {
            let id = if error.is_malformed() { Id::ManifestInvalid } else { Id::Unreadable };
            error.as_finding(id, Consequence::NotLoaded, "those items are not linked")
        };
        let faults = self.wanted.iter().filter_map(|provision| provision.finding(project));
        self.errors.iter().map(unread).chain(faults).chain(dead_links).collect()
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
            || exact.exists() && !markdown.exists();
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
            && path.is_file()
    };
    Ok(read::entries(&context.home.join(kind.to_string()))?
        .iter()
        .map(|entry| entry.path())
        .filter(is_item)
        .collect())
}

fn state(context: &Context, link: &Path, target: &Path) -> State {
    let made_elsewhere =
        || link.read_link().ok().and_then(|written| under_this_home(context, &written));
    if !target.exists() {
        State::Unknown
    } else if read::lead_to_same(link, target) {
        State::Linked
    } else if !read::is_present(link) {
        State::Missing
    } else if read::is_dead_link(link) || made_elsewhere().as_deref() == Some(target) {
        State::Dead
    } else {
        State::Shadowed
    }
}

impl Provision {
    fn finding(&self, project: &Project<'_>) -> Option<Finding> {
        let Self { link, target, .. } = self;
        let name = format!("{}/{}", self.kind, self.item);
        let fault = |id, message, remedy| {
            Finding::drift(id, Consequence::NotLoaded, message, remedy).at(link)
        };
        let folder = folder_of(link);
        let blocked = !project.contains(folder) || folder.ancestors().any(Path::is_file);
        Some(match self.state {
            State::Linked => return None,
            State::Missing | State::Dead if blocked => {
                let cause = format!("{} is not a folder of this project", folder.display());
                let plural = format!("items cannot be linked, because {cause}");
                fault(
                    Id::LinkShadowed,
                    format!("{name} cannot be linked: {cause}"),
                    Remedy::inspect(folder),
                )
                .one_of(cause, name, plural)
            }
            State::Missing => {
                let converge = Remedy::Run(ShellLine::new("bob ready").path(&project.root));
                fault(Id::LinkMissing, format!("{name} is not linked into this project"), converge)
                    .one_of("missing", name, "items are not linked into this project")
            }
            State::Dead => {
                let relink = Remedy::Link { link: link.clone(), target: target.clone() };
                fault(
                    Id::LinkDead,
                    format!(
                        "{} does not lead to this home's {name}; it does not load",
                        link.display()
                    ),
                    relink,
                )
                .one_of(
                    "provisioned",
                    name,
                    "links do not lead to this home's items, so they do not load",
                )
            }
            // A project's own command or agent overrides the home's, which is how Claude Code means it.
            State::Shadowed => {
                let compare = Remedy::Show(ShellLine::new("diff -ru").path(target).path(link));
                let message = format!("{} is used instead of {}", link.display(), target.display());
                fault(Id::LinkShadowed, message, compare).note_if(!self.listed)
            }
            State::Unknown => {
                let file = &project.manifest.ok()??.file;
                let edit = Remedy::edit(&file.path, file.line_of(&format!("/{}", self.kind)));
                fault(
                    Id::ItemUnknown,
                    format!("the manifest lists {name}, but {} does not exist", target.display()),
                    edit,
                )
            }
        })
    }
}
