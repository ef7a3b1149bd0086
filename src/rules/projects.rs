//! What a project needs beyond its session: a checkout, and the links that its manifest lists.

use std::collections::HashSet;

use super::NAMED_SOURCE;
use super::links;
use crate::claude::facts::files::CLAUDE_FOLDER;
use crate::diagnostic::{Diagnostic, Fix, Impact, Op, Remedy, Safety};
use crate::model::file_error::FileError;
use crate::model::path::folder_of;
use crate::model::redacted::redacted;
use crate::model::shell::ShellLine;
use crate::project::facts::{ClaudeFolder, NewManifest, ProjectFacts};
use crate::project::provisions::{Provision, ProvisionState};
use crate::project::roots::Project;

rules! { Projects;
    NOT_A_CHECKOUT = "not-a-checkout" {
        summary: "The folder is not under git",
        explanation: "`bob ready` expects a repository. A note for a folder that Claude Code already knows as a project.",
        fix: "`git init`.",
        fires: [File(".claude/settings.json", "{}")],
        sound: [Commit("~/shop")],
    }
    CLAUDE_DIR_MISSING = "claude-dir-missing" {
        summary: "The project has no .claude folder",
        explanation: "It has no set-up of its own. A note where it has an `.mcp.json`, or is a worktree of a project.",
        fix: "`bob ready` creates the folder.",
        fires: [Removed(".claude"), Commit("~/shop")],
        sound: [File(".claude/settings.json", "{}")],
    }
    MANIFEST_MISSING = "manifest-missing" {
        summary: "No manifest manages the project",
        explanation: "Reported only where your dotfiles have a `provisions/` folder, or with `--name`.",
        fix: "`bob ready` writes an empty one.",
        fires: [NAMED_SOURCE,
                File("~/dotfiles/provisions/ports.json", "{}"),
                File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                Commit("~/dotfiles"),
                Commit("~/shop")],
        sound: [File("~/dotfiles/provisions/shop.json", r#"{"_meta": {"project": "shop", "path": "~/shop"}}"#)],
    }
    NAME_TAKEN = "manifest-name-taken" {
        summary: "Another project's manifest has this project's name",
        explanation: "A manifest's file is named after its project.",
        fix: "`bob ready --name` with another name.",
        fires: [NAMED_SOURCE,
                File("~/dotfiles/provisions/shop.json", r#"{"_meta": {"project": "shop", "path": "~/other"}}"#),
                File("~/other/CLAUDE.md", ""),
                File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                Commit("~/dotfiles"),
                Commit("~/shop")],
        sound: [File("~/dotfiles/provisions/shop-2.json", r#"{"_meta": {"project": "shop-2", "path": "~/shop"}}"#)],
    }
    MANIFEST_INVALID = "manifest-invalid" {
        summary: "The project's manifest, or a list in it, does not load",
        explanation: "Its items are not linked. A note for its rituals, for a second manifest of the same path, and \
            for one that names no project.",
        fix: "Correct the place that is named.",
        fires: [Commit("~/shop"),
                File("~/.config/bob/provisions/shop.json", r#"{"_meta": {"project": "shop", "path": "~/shop"}, "skills": "pdf"}"#)],
        sound: [File("~/.config/bob/provisions/shop.json", r#"{"_meta": {"project": "shop", "path": "~/shop"}, "skills": []}"#)],
    }
    LINK_MISSING = "link-missing" {
        summary: "An item that the manifest lists is not linked into the project",
        explanation: "The home's own commands and agents are linked into every managed project too.",
        fix: "`bob ready`.",
        fires: [Commit("~/shop"),
                File("~/.config/bob/provisions/shop.json", r#"{"_meta": {"project": "shop", "path": "~/shop"}, "skills": ["pdf"]}"#),
                File("~/.claude/registry/skills/pdf/SKILL.md", "---\ndescription: Reads PDF files.\n---\n")],
        sound: [Symlink(".claude/skills/pdf", "~/.claude/registry/skills/pdf")],
    }
    LINK_SHADOWED = "link-shadowed" {
        summary: "Something else stands where a listed item's symlink belongs",
        explanation: "That file is used in the item's place. A note where it only overrides one of the home's own.",
        fix: "Compare the two, then remove the file or take the item off the list.",
        fires: [Commit("~/shop"),
                File("~/.config/bob/provisions/shop.json", r#"{"_meta": {"project": "shop", "path": "~/shop"}, "skills": ["pdf"]}"#),
                File("~/.claude/registry/skills/pdf/SKILL.md", "---\ndescription: Reads PDF files.\n---\n"),
                File(".claude/skills/pdf/SKILL.md", "---\ndescription: Reads PDF files.\n---\n")],
        sound: [Removed(".claude/skills/pdf"), Symlink(".claude/skills/pdf", "~/.claude/registry/skills/pdf")],
    }
    ITEM_UNKNOWN = "item-unknown" {
        summary: "The manifest lists an item that the registry lacks",
        explanation: "There is nothing to link to.",
        fix: "Correct the name, or deploy the item.",
        fires: [Commit("~/shop"),
                File("~/.config/bob/provisions/shop.json", r#"{"_meta": {"project": "shop", "path": "~/shop"}, "skills": ["pdf"]}"#)],
        sound: [File("~/.claude/registry/skills/pdf/SKILL.md", "---\ndescription: Reads PDF files.\n---\n")],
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
        fires: [Commit("~/shop"), Symlink(".claude/settings.json", "~/bin")],
        sound: [File(".claude/settings.json", "{}")],
    }
}

/// Adds to what was `found` in the session. A dead link that the manifest explains is reported from here.
pub fn check(facts: &ProjectFacts<'_>, found: &mut Vec<Diagnostic>) {
    let ProjectFacts { project, provisions, .. } = facts;
    let explained: HashSet<_> =
        provisions.wanted.iter().map(|provision| provision.link.as_path()).collect();
    found.retain(|diagnostic| {
        *diagnostic.rule != links::DEAD
            || diagnostic.path().is_none_or(|path| !explained.contains(path))
    });
    found.extend(checkout(facts).into_iter().chain(claude_folder(facts)));
    found.extend(manifest(facts));
    found.extend(provisions.errors.iter().map(|error| {
        let rule = if error.is_malformed() { &MANIFEST_INVALID } else { &UNREADABLE };
        error.diagnostic(rule).so(Impact::NotLoaded, "those items are not linked")
    }));
    found.extend(provisions.wanted.iter().filter_map(|provision| of_provision(provision, project)));
    match &facts.ports {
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

fn checkout(facts: &ProjectFacts<'_>) -> Option<Diagnostic> {
    let project = facts.project;
    let root = &project.root;
    let git = ShellLine::new("git -C").path(root);
    let diagnostic = match &project.repo {
        Ok(Some(_)) => return None,
        Ok(None) => (NOT_A_CHECKOUT
            .about(root, redacted!("{} is not a git checkout", root.display())))
        .with_remedy(Remedy::Run(git.syntax("init")))
        .note_if(facts.is_project),
        Err(unreadable) => UNREADABLE
            .about(root, unreadable.to_string())
            .with_remedy(Remedy::Show(git.syntax("status"))),
    };
    Some(diagnostic.with_impact(Impact::NotLoaded))
}

fn claude_folder(facts: &ProjectFacts<'_>) -> Option<Diagnostic> {
    let folder = facts.project.root.join(CLAUDE_FOLDER);
    let diagnostic = match facts.claude_folder {
        ClaudeFolder::Present => return None,
        ClaudeFolder::NotAFolder => CLAUDE_DIR_MISSING
            .about(&folder, redacted!("{} is not a folder", folder.display()))
            .with_remedy(Remedy::inspect(&folder)),
        ClaudeFolder::Absent => CLAUDE_DIR_MISSING
            .about(&folder, redacted!("{} does not exist", folder.display()))
            .with_remedy(Remedy::Run(converge(facts.project)))
            .with_fix(Fix::new(Safety::ByReady, Op::CreateFolder(folder.clone())))
            .note_if(facts.is_project)
            .quiet_if(facts.is_project),
    };
    Some(diagnostic.so(Impact::NotLoaded, "this project has no settings of its own"))
}

fn manifest(facts: &ProjectFacts<'_>) -> Vec<Diagnostic> {
    let ProjectFacts { project, manifests, .. } = facts;
    let advice = |error: &FileError, effect: &'static str| {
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
            let missing = facts.new_manifest.as_ref().map(|new| missing_manifest(facts, new));
            missing
                .into_iter()
                .chain(unplaced.map(|broken| advice(&broken.error, "it manages no project")))
                .collect()
        }
    }
}

fn missing_manifest(facts: &ProjectFacts<'_>, new: &NewManifest) -> Diagnostic {
    let (project, name) = (facts.project, &facts.project.name);
    let named = |name: &str| converge(project).syntax("--name").arg(name);
    let diagnostic = match new {
        NewManifest::PathNotUtf8 => MANIFEST_MISSING
            .about(
                &project.root,
                "no manifest can manage this project, because its path is not UTF-8",
            )
            .with_remedy(Remedy::Show(ShellLine::new("ls -ldb").path(&project.root))),
        NewManifest::At(file, text) => MANIFEST_MISSING
            .about(file, redacted!("no manifest manages this project; {} would", file.display()))
            .with_fix(Fix::new(Safety::ByReady, Op::CreateFile(file.clone(), text.clone())))
            .with_remedy(Remedy::Run(if project.is_renamed {
                named(name)
            } else {
                converge(project)
            })),
        NewManifest::NeedsName(free) => {
            let message = redacted!(
                "no manifest manages this project, and the name {name} is taken or cannot be a manifest's"
            );
            NAME_TAKEN.about(&facts.manifests.folder, message).with_remedy(Remedy::Run(named(free)))
        }
    };
    diagnostic.with_impact(Impact::NotLoaded)
}

fn of_provision(provision: &Provision, project: &Project<'_>) -> Option<Diagnostic> {
    let Provision { link, target, kind, .. } = provision;
    let name = format!("{kind}/{}", provision.item);
    let folder = folder_of(link);

    let diagnostic = match provision.state {
        ProvisionState::Linked => return None,
        ProvisionState::Missing | ProvisionState::Dead if provision.is_blocked => {
            let cause = format!("{} is not a folder of this project", folder.display());
            (LINK_SHADOWED
                .about(link, redacted!("{name} cannot be linked: {cause}"))
                .with_remedy(Remedy::inspect(folder)))
            .one_of(&cause, name, format!("items cannot be linked, because {cause}"))
        }
        ProvisionState::Missing => (LINK_MISSING
            .about(link, redacted!("{name} is not linked into this project")))
        .with_remedy(Remedy::Run(converge(project)))
        .with_fix(Fix::new(
            Safety::ByReady,
            Op::Link { link: link.clone(), target: target.clone() },
        ))
        .one_of("missing", name, "items are not linked into this project"),
        ProvisionState::Dead => (links::DEAD
            .about(link, redacted!("{} does not lead to this home's {name}", link.display())))
        .so(Impact::NotLoaded, "it does not load")
        .with_fix(Fix::safe(Op::Link { link: link.clone(), target: target.clone() }))
        .one_of("provisioned", name, "links do not lead to this home's items, so they do not load"),
        // A project's own command or agent overrides the home's, which is how Claude Code means it.
        ProvisionState::Shadowed => (LINK_SHADOWED
            .about(link, redacted!("{} is used instead of {}", link.display(), target.display())))
        .with_remedy(Remedy::Show(ShellLine::new("diff -ru").path(target).path(link)))
        .note_if(!provision.listed),
        ProvisionState::Unknown => {
            let file = &project.manifest.ok()??.file;
            (ITEM_UNKNOWN.about(
                link,
                redacted!("the manifest lists {name}, but {} does not exist", target.display()),
            ))
            .with_remedy(Remedy::edit(file.path(), file.line_of(&format!("/{kind}"))))
        }
    };
    Some(diagnostic.with_impact(Impact::NotLoaded))
}
