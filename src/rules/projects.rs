//! What a project needs beyond its session: a checkout, and the links that its manifest lists.

use std::collections::HashSet;
use std::path::Path;

use super::links;
use crate::claude::folder::CLAUDE_FOLDER;
use crate::diagnostic::{Diagnostic, Fix, Impact, Op, Remedy, Safety};
use crate::model::file_error::FileError;
use crate::model::path::folder_of;
use crate::model::shell::ShellLine;
use crate::project::provisions::{Provision, ProvisionState, Provisions};
use crate::project::roots::{Project, is_project};
use crate::project::{Machine, dev};
use crate::system::files::Files;

rules! { Projects;
    NOT_A_CHECKOUT = "not-a-checkout" {
        summary: "The folder is not under git",
        explanation: "`bob ready` expects a repository. A note for a folder that Claude Code already knows as a project.",
        fix: "`git init`.",
    }
    CLAUDE_DIR_MISSING = "claude-dir-missing" {
        summary: "The project has no .claude folder",
        explanation: "It has no set-up of its own. A note where it has an `.mcp.json`, or is a worktree of a project.",
        fix: "`bob ready` creates the folder.",
    }
    MANIFEST_MISSING = "manifest-missing" {
        summary: "No manifest manages the project",
        explanation: "Reported only where your dotfiles have a `provisions/` folder, or with `--name`.",
        fix: "`bob ready` writes an empty one.",
    }
    NAME_TAKEN = "manifest-name-taken" {
        summary: "Another project's manifest has this project's name",
        explanation: "A manifest's file is named after its project.",
        fix: "`bob ready --name` with another name.",
    }
    MANIFEST_INVALID = "manifest-invalid" {
        summary: "The project's manifest, or a list in it, does not load",
        explanation: "Its items are not linked. A note for its rituals, for a second manifest of the same path, and \
            for one that names no project.",
        fix: "Correct the place that is named.",
    }
    LINK_MISSING = "link-missing" {
        summary: "An item that the manifest lists is not linked into the project",
        explanation: "The home's own commands and agents are linked into every managed project too.",
        fix: "`bob ready`.",
    }
    LINK_SHADOWED = "link-shadowed" {
        summary: "Something else stands where a listed item's symlink belongs",
        explanation: "That file is used in the item's place. A note where it only overrides one of the home's own.",
        fix: "Compare the two, then remove the file or take the item off the list.",
    }
    ITEM_UNKNOWN = "item-unknown" {
        summary: "The manifest lists an item that the registry lacks",
        explanation: "There is nothing to link to.",
        fix: "Correct the name, or deploy the item.",
    }
    DEV_INVALID = "dev-invalid" {
        summary: "dev.json does not load",
        explanation: "The project's ports and backups are not known. A note for one wrong port.",
        fix: "Correct the place that is named.",
        fires: [File("dev.json", r#"{"server": {"port": 3000},}"#)],
        sound: [File("dev.json", r#"{"server": {"port": 3000}}"#)],
    }
    UNREADABLE = "unreadable" {
        summary: "A file, or the repository, cannot be read",
        explanation: "What it says is not known, so the project does not count as ready.",
        fix: "Check its owner and mode with `ls -ld`.",
    }
}

/// Adds to what was `found` in the session. A dead link that the manifest explains is reported from here.
pub(super) fn check(machine: &Machine<'_>, project: &Project<'_>, found: &mut Vec<Diagnostic>) {
    let provisions = Provisions::of(machine.context, project);
    let explained: HashSet<_> =
        provisions.wanted.iter().map(|provision| provision.link.as_path()).collect();
    found.retain(|diagnostic| {
        *diagnostic.rule != links::DEAD
            || diagnostic.path().is_none_or(|path| !explained.contains(path))
    });
    found.extend(checkout(machine, project).into_iter().chain(claude_folder(machine, project)));
    found.extend(manifest(machine, project));
    found.extend(provisions.errors.iter().map(|error| {
        let rule = if error.is_malformed() { &MANIFEST_INVALID } else { &UNREADABLE };
        error.diagnostic(rule).so(Impact::NotLoaded, "those items are not linked")
    }));
    found.extend(
        provisions
            .wanted
            .iter()
            .filter_map(|provision| of_provision(&machine.context.files, provision, project)),
    );
    match dev::ports(&machine.context.files, &project.root) {
        Err(error) => found.push(
            error
                .diagnostic(&DEV_INVALID)
                .so(Impact::NotLoaded, "its ports and backups are not known"),
        ),
        Ok((_, faults)) => found.extend(faults.iter().map(|error| {
            error.diagnostic(&DEV_INVALID).so(Impact::Advice, "that port is left out")
        })),
    }
}

fn converge(project: &Project<'_>) -> ShellLine {
    ShellLine::new("bob ready").path(&project.root)
}

fn checkout(machine: &Machine<'_>, project: &Project<'_>) -> Option<Diagnostic> {
    let root = &project.root;
    let git = ShellLine::new("git -C").path(root);
    let diagnostic = match &project.repo {
        Ok(Some(_)) => return None,
        Ok(None) => (NOT_A_CHECKOUT
            .about(root, format!("{} is not a git checkout", root.display())))
        .with_remedy(Remedy::Run(git.syntax("init")))
        .note_if(is_project(machine, root)),
        Err(unreadable) => UNREADABLE
            .about(root, unreadable.to_string())
            .with_remedy(Remedy::Show(git.syntax("status"))),
    };
    Some(diagnostic.with_impact(Impact::NotLoaded))
}

fn claude_folder(machine: &Machine<'_>, project: &Project<'_>) -> Option<Diagnostic> {
    let folder = Some(project.root.join(CLAUDE_FOLDER))
        .filter(|folder| !machine.context.files.presence(folder).is_surely_a_folder())?;
    let (fault, remedy) = match machine.context.files.is_present(&folder) {
        true => ("is not a folder", Remedy::inspect(&folder)),
        false => ("does not exist", Remedy::Run(converge(project))),
    };
    let is_optional =
        !machine.context.files.is_present(&folder) && is_project(machine, &project.root);
    let diagnostic = CLAUDE_DIR_MISSING
        .about(&folder, format!("{} {fault}", folder.display()))
        .with_remedy(remedy)
        .with_fix(
            (!machine.context.files.is_present(&folder))
                .then(|| Fix::new(Safety::ByReady, Op::CreateFolder(folder.clone()))),
        );
    Some(
        diagnostic
            .so(Impact::NotLoaded, "this project has no settings of its own")
            .note_if(is_optional)
            .quiet_if(is_optional),
    )
}

pub fn wants_manifest(machine: &Machine<'_>, project: &Project<'_>) -> bool {
    project.may_be_managed() || machine.manifests().are_expected || project.is_renamed
}

fn manifest(machine: &Machine<'_>, project: &Project<'_>) -> Vec<Diagnostic> {
    let manifests = machine.manifests();
    let advice = |error: &FileError, effect: &str| {
        error.diagnostic(&MANIFEST_INVALID).so(Impact::Advice, effect)
    };
    match project.manifest {
        Err(error) => vec![
            error
                .diagnostic(&MANIFEST_INVALID)
                .so(Impact::NotLoaded, "this project's items are not linked"),
        ],
        Ok(Some(manifest)) => {
            let rivals = manifests.of_path(&manifest.path).skip(1);
            let rivals = rivals.map(|other| {
                advice(
                    &other.file.fault("/_meta/path", "another manifest has it too"),
                    "this one is not used",
                )
            });
            rivals
                .chain(
                    manifest
                        .rituals()
                        .err()
                        .map(|error| advice(&error, "its rituals are not graded")),
                )
                .collect()
        }
        Ok(None) => {
            let unplaced = manifests.broken.iter().filter(|broken| broken.path.is_none());
            let missing =
                wants_manifest(machine, project).then(|| missing_manifest(machine, project));
            missing
                .into_iter()
                .chain(unplaced.map(|broken| advice(&broken.error, "it manages no project")))
                .collect()
        }
    }
}

fn missing_manifest(machine: &Machine<'_>, project: &Project<'_>) -> Diagnostic {
    let (name, manifests) = (&project.name, machine.manifests());
    let named = |name: &str| converge(project).syntax("--name").arg(name);
    let is_free = |name: &String| {
        manifests.file_for(name).is_some_and(|file| !machine.context.files.is_present(&file))
    };
    let Some(text) = empty_manifest(machine, project) else {
        let message = "no manifest can manage this project, because its path is not UTF-8";
        return MANIFEST_MISSING
            .about(&project.root, message)
            .with_impact(Impact::NotLoaded)
            .with_remedy(Remedy::Show(ShellLine::new("ls -ldb").path(&project.root)));
    };
    let (diagnostic, command) = match manifests.file_for(name).filter(|_| is_free(name)) {
        Some(file) => (
            MANIFEST_MISSING
                .about(&file, format!("no manifest manages this project; {} would", file.display()))
                .with_fix(Fix::new(Safety::ByReady, Op::CreateFile(file.clone(), text))),
            if project.is_renamed { named(name) } else { converge(project) },
        ),
        None => {
            let stem: String = name.chars().filter(|&c| c.is_alphanumeric() || c == '-').collect();
            let free = (2..1000)
                .map(|number| format!("{stem}-{number}"))
                .find(is_free)
                .unwrap_or_default();
            let message = format!(
                "no manifest manages this project, and the name {name} is taken or cannot be a manifest's"
            );
            (NAME_TAKEN.about(&manifests.folder, message), named(&free))
        }
    };
    diagnostic.with_impact(Impact::NotLoaded).with_remedy(Remedy::Run(command))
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

fn of_provision(files: &Files, provision: &Provision, project: &Project<'_>) -> Option<Diagnostic> {
    let Provision { link, target, kind, .. } = provision;
    let name = format!("{kind}/{}", provision.item);
    let folder = folder_of(link);
    let is_blocked = || {
        !project.contains(files, folder)
            || folder.ancestors().any(|path| files.presence(path).is_surely_a_file())
    };
    let diagnostic = match provision.state {
        ProvisionState::Linked => return None,
        ProvisionState::Missing | ProvisionState::Dead if is_blocked() => {
            let cause = format!("{} is not a folder of this project", folder.display());
            (LINK_SHADOWED
                .about(link, format!("{name} cannot be linked: {cause}"))
                .with_remedy(Remedy::inspect(folder)))
            .one_of(&cause, name, format!("items cannot be linked, because {cause}"))
        }
        ProvisionState::Missing => (LINK_MISSING
            .about(link, format!("{name} is not linked into this project")))
        .with_remedy(Remedy::Run(converge(project)))
        .with_fix(Fix::new(
            Safety::ByReady,
            Op::Link { link: link.clone(), target: target.clone() },
        ))
        .one_of("missing", name, "items are not linked into this project"),
        ProvisionState::Dead => (links::DEAD
            .about(link, format!("{} does not lead to this home's {name}", link.display())))
        .so(Impact::NotLoaded, "it does not load")
        .with_fix(Fix::safe(Op::Link { link: link.clone(), target: target.clone() }))
        .one_of("provisioned", name, "links do not lead to this home's items, so they do not load"),
        // A project's own command or agent overrides the home's, which is how Claude Code means it.
        ProvisionState::Shadowed => (LINK_SHADOWED
            .about(link, format!("{} is used instead of {}", link.display(), target.display())))
        .with_remedy(Remedy::Show(ShellLine::new("diff -ru").path(target).path(link)))
        .note_if(!provision.listed),
        ProvisionState::Unknown => {
            let file = &project.manifest.ok()??.file;
            (ITEM_UNKNOWN.about(
                link,
                format!("the manifest lists {name}, but {} does not exist", target.display()),
            ))
            .with_remedy(Remedy::edit(file.path(), file.line_of(&format!("/{kind}"))))
        }
    };
    Some(diagnostic.with_impact(Impact::NotLoaded))
}
