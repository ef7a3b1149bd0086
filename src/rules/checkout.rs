//! What git does to a set-up: files that it shares by mistake, and files that a worktree lacks.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Check;
use crate::claude::folder::{CLAUDE_FOLDER, ConfigFolder};
use crate::claude::hooks::Hook;
use crate::claude::mcp::PROJECT_FILE;
use crate::claude::settings::{LOCAL_SETTINGS, SETTINGS, SettingsFile};
use crate::claude::{LayerKind, Place, Setup};
use crate::diagnostic::{Diagnostic, Remedy};
use crate::model::shell::ShellLine;
use crate::model::text::{count, joined};
use crate::system::context::Context;
use crate::system::git::Repo;

rules! { Layers;
    LOCAL_TRACKED = "local-settings-tracked" {
        summary: "settings.local.json is committed",
        explanation: "This file holds one person's approvals and paths, and Claude Code rewrites it as they work. In \
            git it reaches everyone who clones the project. A note.",
        fix: "`git rm --cached .claude/settings.local.json`, which keeps your copy; then add it to `.gitignore`.",
    }
    SECRETS_IN_GIT = "secrets-in-git" {
        summary: "Your login or your conversations are within git's reach",
        explanation: "When `~/.claude` lies in a repository, so do the credentials and transcripts that Claude Code \
            writes there, and the next `git add -A` takes them along. A note.",
        fix: "Add them to `.gitignore`. If credentials were ever pushed, log out and in again.",
    }
    WORKTREE_HOOKS = "worktree-hooks-missing" {
        summary: "A git worktree lacks the main checkout's hooks or permission rules",
        explanation: "A worktree has only the files that are committed on its branch. The main checkout's \
            `settings.local.json` applies in it, but its `settings.json` does not. A note.",
        fix: "Commit `.claude/settings.json`, or move its content into `settings.local.json`.",
    }
    WORKTREE_MCP = "worktree-mcp-missing" {
        summary: "A git worktree lacks the main checkout's .mcp.json",
        explanation: "An `.mcp.json` that is not committed stays in the main checkout, and its servers with it. A note.",
        fix: "Commit the file, or copy it into the worktree.",
    }
}

/// What Claude Code writes into the home, and nobody means to share.
const PRIVATE: [&str; 4] = [".credentials.json", ".claude.json", "history.jsonl", "projects"];

pub(super) fn check_folder(check: &mut Check<'_>, folder: &ConfigFolder) {
    let context = check.setup.context();
    check.report_all(match folder.project {
        Some(_) => tracked_local_settings(context, &folder.path),
        None => private_files(context, &folder.path),
    });
}

fn tracked_local_settings(context: &Context, folder: &Path) -> Option<Diagnostic> {
    let file = Some(folder.join(LOCAL_SETTINGS)).filter(|file| context.files.is_present(file))?;
    let repo = Repo::around(context, folder).ok()?.filter(|repo| repo.may_track("local.json"))?;
    let inside = file.strip_prefix(&repo.root).ok()?;
    repo.tracked(context, inside).ok().filter(|tracked| tracked.contains(inside))?;
    let untrack = ShellLine::new("git -C").path(&repo.root).syntax("rm --cached").arg(inside);
    let message =
        format!("{} is in git, so one person's settings apply to everyone", file.display());
    Some(LOCAL_TRACKED.about(&file, message).with_remedy(Remedy::Run(untrack)))
}

fn private_files(context: &Context, home: &Path) -> Option<Diagnostic> {
    let home = context.files.real_path(home);
    let repo = Repo::around(context, &home).ok()??;
    let inside = home.strip_prefix(&repo.root).ok()?;
    let present: Vec<PathBuf> = PRIVATE
        .iter()
        .filter(|name| context.files.presence(home.join(name)).is_surely_there())
        .map(|name| inside.join(name))
        .collect();
    let exposed = repo.exposed(context, &present).ok().filter(|exposed| !exposed.is_empty())?;
    let names = joined(exposed.iter().map(|path| path.display()));
    let message = format!(
        "git in {} does not ignore your login or session data: {names}",
        repo.root.display()
    );
    Some(
        SECRETS_IN_GIT
            .about(&home, message)
            .help("add them to .gitignore, and take any that are committed out of git"),
    )
}

pub(super) fn check(check: &mut Check<'_>) {
    let setup = check.setup;
    let Some(place) =
        setup.place.as_ref().filter(|place| place.main != place.root && place.start == place.root)
    else {
        return;
    };
    check.report_all(lacking_settings(setup, place));
    let servers = place.main.join(PROJECT_FILE);
    if check.setup.context().files.presence(&servers).is_surely_a_file()
        && !place.root.starts_with(&place.main)
        && !check.setup.context().files.is_present(&place.root.join(PROJECT_FILE))
    {
        let message = format!("this worktree lacks the MCP servers of {}", servers.display());
        check.report(WORKTREE_MCP.about(&place.root, message));
    }
}

fn lacking_settings(setup: &Setup<'_>, place: &Place) -> Option<Diagnostic> {
    let main = SettingsFile::read(
        &setup.context().files,
        LayerKind::Project,
        &place.main.join(CLAUDE_FOLDER).join(SETTINGS),
    );
    let hooks: HashSet<_> = setup.declared_hooks().map(Hook::identity).collect();
    let rules: HashSet<_> = setup.rules().map(|rule| (rule.behavior, &rule.text)).collect();
    let lacking = [
        (main.hooks.iter().filter(|hook| !hooks.contains(&hook.identity())).count(), "hook"),
        (
            main.rules.iter().filter(|rule| !rules.contains(&(rule.behavior, &rule.text))).count(),
            "permission rule",
        ),
    ];
    let lacking: Vec<_> = lacking
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(*number, noun))
        .collect();
    let message =
        format!("this worktree lacks {} that {} has", lacking.join(" and "), place.main.display());
    (!lacking.is_empty()).then(|| WORKTREE_HOOKS.about(&place.root, message))
}
