//! What a project has beyond its session, for the rules to judge.

use std::path::{Path, PathBuf};

use super::Machine;
use super::dev::{self, Ports};
use super::manifests::Manifests;
use super::provisions::Provisions;
use super::roots::{Project, is_project};
use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::model::file_error::FileError;

pub struct ProjectFacts<'a> {
    pub project: &'a Project<'a>,
    /// Claude Code would take it for a project as it is.
    pub is_project: bool,
    pub claude_folder: ClaudeFolder,
    pub manifests: &'a Manifests,
    /// Set where it should have a manifest, and has none.
    pub new_manifest: Option<NewManifest>,
    pub provisions: Provisions,
    /// With what is wrong with the other ports.
    pub ports: Result<(Ports, Vec<FileError>), FileError>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ClaudeFolder {
    Present,
    Absent,
    NotAFolder,
}

pub enum NewManifest {
    /// It would be this file, with this text.
    At(PathBuf, String),
    /// The project's name is taken or unfit, and this one is free.
    NeedsName(String),
    PathNotUtf8,
}

impl<'a> ProjectFacts<'a> {
    pub fn load(machine: &'a Machine<'a>, project: &'a Project<'a>) -> Self {
        let (files, folder) = (&machine.context.files, project.root.join(CLAUDE_FOLDER));
        let claude_folder = if files.presence(&folder).is_surely_a_folder() {
            ClaudeFolder::Present
        } else if files.is_present(&folder) {
            ClaudeFolder::NotAFolder
        } else {
            ClaudeFolder::Absent
        };
        let lacks_manifest = !project.may_be_managed() && machine.wants_manifest(project);
        Self {
            project,
            is_project: is_project(machine, &project.root),
            claude_folder,
            manifests: machine.manifests(),
            new_manifest: lacks_manifest.then(|| new_manifest(machine, project)),
            provisions: Provisions::of(machine.context, project),
            ports: dev::ports(files, &project.root),
        }
    }
}

impl Machine<'_> {
    pub fn wants_manifest(&self, project: &Project<'_>) -> bool {
        project.may_be_managed() || self.manifests().are_expected || project.is_renamed
    }
}

fn new_manifest(machine: &Machine<'_>, project: &Project<'_>) -> NewManifest {
    let Some(text) = empty_manifest(machine, project) else { return NewManifest::PathNotUtf8 };
    let free_file = |name: &str| {
        machine.manifests().file_for(name).filter(|file| !machine.context.files.is_present(file))
    };
    if let Some(file) = free_file(&project.name) {
        return NewManifest::At(file, text);
    }
    let stem: String = project.name.chars().filter(|&c| c.is_alphanumeric() || c == '-').collect();
    let mut names = (2..1000).map(|number| format!("{stem}-{number}"));
    NewManifest::NeedsName(names.find(|name| free_file(name).is_some()).unwrap_or_default())
}

fn empty_manifest(machine: &Machine<'_>, project: &Project<'_>) -> Option<String> {
    let main = project.main_checkout();
    // With `~`, the manifest also holds on machines where the home folder has another name.
    let path = main
        .strip_prefix(machine.context.files.real_path(&machine.context.user_home))
        .map_or(main.to_owned(), |rest| Path::new("~").join(rest));
    let manifest = serde_json::json!({
        "_meta": {"project": project.name, "path": path.to_str()?},
        "skills": [], "commands": [], "agents": [], "runbooks": [], "rituals": [],
    });
    Some(format!("{manifest:#}\n"))
}
