//! What git does to a set-up: files that it shares by mistake, and files that a worktree lacks.

use std::collections::HashSet;

use super::Check;
use crate::claude::Setup;
use crate::claude::checkout::Exposure;
use crate::claude::checkout::Worktree;
use crate::claude::facts::files::LOCAL_SETTINGS;
use crate::claude::folder::ConfigFolder;
use crate::claude::hooks::Hook;
use crate::diagnostic::{Diagnostic, Remedy};
use crate::model::redacted::redacted;
use crate::model::shell::ShellLine;
use crate::model::text::{count, joined};

rules! { Layers;
    LOCAL_TRACKED = "local-settings-tracked" {
        summary: "settings.local.json is committed",
        explanation: "This file holds one person's approvals and paths, and Claude Code rewrites it as they work. In \
            git it reaches everyone who clones the project. A note.",
        fix: "`git rm --cached .claude/settings.local.json`, which keeps your copy; then add it to `.gitignore`.",
        fires: [File(".claude/settings.local.json", "{}"), Commit("~/shop")],
        sound: [Removed(".claude/settings.local.json"), Commit("~/shop")],
    }
    SECRETS_IN_GIT = "secrets-in-git" {
        summary: "Your login or your conversations are within git's reach",
        explanation: "When `~/.claude` lies in a repository, so do the credentials and transcripts that Claude Code \
            writes there, and the next `git add -A` takes them along. A note.",
        fix: "Add them to `.gitignore`. If credentials were ever pushed, log out and in again.",
        fires: [File("~/.claude/.credentials.json", "{}"), Commit("~/.claude")],
        sound: [Removed("~/.claude/.credentials.json"), Commit("~/.claude")],
    }
    WORKTREE_HOOKS = "worktree-hooks-missing" {
        summary: "A git worktree lacks the main checkout's hooks or permission rules",
        explanation: "A worktree has only the files that are committed on its branch. The main checkout's \
            `settings.local.json` applies in it, but its `settings.json` does not. A note.",
        fix: "Commit `.claude/settings.json`, or move its content into `settings.local.json`.",
        fires: [Commit("~/shop"),
                File("~/shop/.git/worktrees/fix/gitdir", "../../../../fix/.git"),
                File("~/fix/.git", "gitdir: ../shop/.git/worktrees/fix"),
                File("~/shop/.claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#),
                WorkingFolder("~/fix")],
        sound: [File("~/fix/.claude/settings.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#)],
    }
    WORKTREE_MCP = "worktree-mcp-missing" {
        summary: "A git worktree lacks the main checkout's .mcp.json",
        explanation: "An `.mcp.json` that is not committed stays in the main checkout, and its servers with it. A note.",
        fix: "Commit the file, or copy it into the worktree.",
        fires: [Commit("~/shop"),
                File("~/shop/.git/worktrees/fix/gitdir", "../../../../fix/.git"),
                File("~/fix/.git", "gitdir: ../shop/.git/worktrees/fix"),
                File("~/shop/.mcp.json", r#"{"mcpServers": {"docs": {"type": "http", "url": "https://example.com/mcp"}}}"#),
                WorkingFolder("~/fix")],
        sound: [File("~/fix/.mcp.json", r#"{"mcpServers": {"docs": {"type": "http", "url": "https://example.com/mcp"}}}"#)],
    }
}

pub(super) fn check_folder(check: &mut Check<'_>, folder: &ConfigFolder) {
    let Some(Exposure { root, folder: holder, paths }) = check.setup.exposure(folder) else {
        return;
    };
    if folder.project.is_some() {
        let file = holder.join(LOCAL_SETTINGS);
        let untrack = ShellLine::new("git -C").path(&root).syntax("rm --cached").arg(&paths[0]);
        let message =
            redacted!("{} is in git, so one person's settings apply to everyone", file.display());
        return check.report(LOCAL_TRACKED.about(&file, message).with_remedy(Remedy::Run(untrack)));
    }
    let names = joined(paths.iter().map(|path| path.display()));
    let message =
        redacted!("git in {} does not ignore your login or session data: {names}", root.display());
    check.report(
        SECRETS_IN_GIT
            .about(&holder, message)
            .help("add them to .gitignore, and take any that are committed out of git"),
    );
}

pub(super) fn check(check: &mut Check<'_>) {
    let Some(worktree) = check.setup.worktree() else { return };
    check.report_all(lacking_settings(check.setup, &worktree));
    if let Some(servers) = &worktree.lacking_servers {
        let message = redacted!("this worktree lacks the MCP servers of {}", servers.display());
        check.report(WORKTREE_MCP.about(worktree.root, message));
    }
}

fn lacking_settings(setup: &Setup<'_>, worktree: &Worktree<'_>) -> Option<Diagnostic> {
    let main = &worktree.main_settings;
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
    let message = redacted!(
        "this worktree lacks {} that {} has",
        lacking.join(" and "),
        worktree.main.display()
    );
    (!lacking.is_empty()).then(|| WORKTREE_HOOKS.about(worktree.root, message))
}
