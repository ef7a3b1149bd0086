//! Rules that the host engine raises about the machine around the session.

pub mod source {
    use crate::diagnostic::Upstream;
    use crate::rules::NAMED_SOURCE;

    rules! { Source;
        BEHIND = "source-behind" {
            summary: "Your dotfiles repository is behind its upstream",
            explanation: "Another machine has pushed changes that this one lacks. `bob` compares with what was last \
                fetched, and never fetches.",
            fix: "A fast-forward to what was fetched. Where that would fail or replace an ignored file, the fix shows `git status -sb`.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                    Commit("~/dotfiles"),
                    Remote("~/dotfiles", Upstream::Behind)],
            sound: [Remote("~/dotfiles", Upstream::Same)],
        }
        UNTRACKED = "source-no-upstream" {
            summary: "Your dotfiles repository follows no upstream branch",
            explanation: "It has a remote, but HEAD is detached or its branch has no upstream, so whether it lags is \
                not known. A note.",
            fix: "Switch to a branch, or run `git branch --set-upstream-to`.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                    Commit("~/dotfiles"),
                    Remote("~/dotfiles", Upstream::Unset)],
            sound: [Remote("~/dotfiles", Upstream::Same)],
        }
        COLLECTION = "source-collection" {
            summary: "~/.claude links into a repository that may not be yours",
            explanation: "Neither `settings.json` nor the whole folder links into it, and it has no dotfiles package, so \
                it is taken for somebody else's collection. Nothing of it is compared, deployed or run. A note.",
            fix: "If it is yours, name it as `source` in the config.",
            fires: [File("~/awesome/skills/pdf/SKILL.md", "---\ndescription: Reads PDF files.\n---\n"),
                    Commit("~/awesome"),
                    Symlink("~/.claude/skills", "../awesome/skills")],
            sound: [File("~/.config/bob/config.toml", r#"source = "~/awesome""#)],
        }
        DIRTY = "source-dirty" {
            summary: "Your dotfiles repository has uncommitted changes",
            explanation: "Your other machines lack them. A note.",
            fix: "Commit and push them.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                    Commit("~/dotfiles"),
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be kind.")],
            sound: [Commit("~/dotfiles")],
        }
        UNPUSHED = "source-unpushed" {
            summary: "Your dotfiles repository has commits that are not pushed",
            explanation: "Your other machines lack them. A note.",
            fix: "`git push`.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                    Commit("~/dotfiles"),
                    Remote("~/dotfiles", Upstream::Ahead)],
            sound: [Remote("~/dotfiles", Upstream::Same)],
        }
    }
}

pub mod deploy {
    use crate::diagnostic::Reporter;
    use crate::rules::NAMED_SOURCE;

    rules! { Deploy;
        MISSING = "deploy-missing" {
            summary: "A file of your dotfiles is not in ~/.claude yet",
            explanation: "Claude Code reads only the copy in `~/.claude`.",
            fix: "`bob deploy`, or your own deploy command.",
            fires: [NAMED_SOURCE, File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."), Commit("~/dotfiles")],
            sound: [File("~/.claude/CLAUDE.md", "Be brief.")],
        }
        BEHIND = "deploy-behind" {
            summary: "A file in ~/.claude is older than its source",
            explanation: "The source has changes that it lacks. Deploying merges them in, and keeps what was edited here. \
                An emptied file, conflict markers and a source in the middle of a merge or rebase are not deployed.",
            fix: "`bob deploy`, or your own deploy command.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                    Commit("~/dotfiles"),
                    File("~/.claude/CLAUDE.md", "Be brief."),
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be kind."),
                    Commit("~/dotfiles")],
            sound: [File("~/.claude/CLAUDE.md", "Be kind.")],
        }
        MODE = "deploy-mode" {
            summary: "A file is executable in your dotfiles, but not in ~/.claude",
            explanation: "A hook that runs it directly fails.",
            fix: "`bob deploy`.",
            fires: [NAMED_SOURCE,
                    Executable("~/dotfiles/claude/.claude/hooks/done.sh", "#!/bin/sh\n"),
                    Commit("~/dotfiles"),
                    File("~/.claude/hooks/done.sh", "#!/bin/sh\n")],
            sound: [Executable("~/.claude/hooks/done.sh", "#!/bin/sh\n")],
        }
        UNLINKED = "deploy-unlinked" {
            summary: "A symlink into your dotfiles has become a copy",
            explanation: "Some programs save a file by replacing it. Changes then no longer reach your dotfiles, and \
                stow refuses to run.",
            fix: "`bob deploy` restores the symlink. If the copy was edited, `bob keep` does.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/settings.json", "{}"),
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                    Commit("~/dotfiles"),
                    Symlink("~/.claude/settings.json", "../dotfiles/claude/.claude/settings.json"),
                    File("~/.claude/CLAUDE.md", "Be brief.")],
            sound: [Symlink("~/.claude/CLAUDE.md", "../dotfiles/claude/.claude/CLAUDE.md")],
        }
        ORPHAN = "deploy-orphan" {
            summary: "A file was deleted from your dotfiles, but still loads",
            explanation: "It is still in `~/.claude` as it was committed. It is kept for as long as a hook runs it.",
            fix: "`bob deploy`. If a hook runs the file, remove that hook first.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                    File("~/dotfiles/claude/.claude/commands/ship.md", "Ship it."),
                    Commit("~/dotfiles"),
                    Removed("~/dotfiles/claude/.claude/commands/ship.md"),
                    Commit("~/dotfiles"),
                    File("~/.claude/commands/ship.md", "Ship it.")],
            sound: [Removed("~/.claude/commands/ship.md")],
        }
        EDITED = "deploy-edited" {
            summary: "A file in ~/.claude was edited, and your dotfiles lack the edit",
            explanation: "It has changed since it was deployed, so `bob deploy` leaves the edit alone.",
            fix: "`bob diff` shows it. `bob keep` brings it into the repository; `bob deploy --overwrite` drops it, but in settings only a conflict.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                    Commit("~/dotfiles"),
                    File("~/.claude/CLAUDE.md", "Be kind.")],
            sound: [File("~/dotfiles/claude/.claude/CLAUDE.md", "Be kind."), Commit("~/dotfiles")],
        }
        WITHHELD = "deploy-secret" {
            summary: "A change stays on this machine, because it seems to hold a secret",
            explanation: "`bob keep` copies no secret into your dotfiles. The rule, hook, file or skill that has one \
                stays here. A note.",
            fix: "Remove the secret, or read it from a variable that your shell sets. If it is none, copy that line to \
                your dotfiles by hand.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/settings.json", "{}"),
                    Commit("~/dotfiles"),
                    File("~/.claude/settings.json", r#"{"permissions": {"allow": ["Bash(PGPASSWORD=Tulip4711x psql *)"]}}"#)],
            sound: [File("~/.claude/settings.json", r#"{"permissions": {"allow": ["Bash(psql *)"]}}"#)],
        }
        LOCAL = "deploy-local" {
            summary: "A file is only on this machine",
            explanation: "It was never in your dotfiles. A note.",
            fix: "`bob keep` adds it to the repository. Or list it in `exclude` or `local_keys` under `[host]` in the config.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                    Commit("~/dotfiles"),
                    File("~/.claude/commands/ship.md", "Ship it.")],
            sound: [File("~/dotfiles/claude/.claude/commands/ship.md", "Ship it."), Commit("~/dotfiles")],
        }
        UNUSED = "deploy-unused" {
            summary: "Part of your dotfiles is not deployed, because nothing uses it",
            explanation: "Claude Code does not load it from `~/.claude`, and no setting, hook, skill or import names a \
                path in it there. A `CLAUDE.md` at the root of a repository may be that repository's own. A note.",
            fix: "If it belongs in `~/.claude`, copy or link it there once; `CLAUDE.md` is compared from then on. Else \
                list it in `exclude` under `[host]` in the config.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                    File("~/dotfiles/claude/.claude/docs/style.md", "Be kind."),
                    Commit("~/dotfiles")],
            sound: [File("~/dotfiles/claude/.claude/CLAUDE.md", "@~/.claude/docs/style.md"), Commit("~/dotfiles")],
        }
        DETACHED = "deploy-detached" {
            summary: "Your settings are a copy among symlinks, with values for this machine only",
            explanation: "The neighbours of `settings.json` link into your dotfiles, and it does not. It lacks nothing \
                yet, and a symlink could not hold its own values, such as `model`. A note.",
            fix: "Run `bob deploy` after each pull. Or remove those values, and `bob deploy` restores the symlink.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/settings.json", "{}"),
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                    Commit("~/dotfiles"),
                    Symlink("~/.claude/CLAUDE.md", "../dotfiles/claude/.claude/CLAUDE.md"),
                    File("~/.claude/settings.json", r#"{"model": "opus"}"#)],
            sound: [Symlink("~/.claude/settings.json", "../dotfiles/claude/.claude/settings.json")],
        }
        UNCHECKED = "deploy-unchecked" {
            summary: "A file is not compared with your dotfiles",
            explanation: "It comes from a template, a script, a submodule or a symlink; or the source that you named \
                has nothing to compare. A note.",
            fix: "Check it with your dotfiles tool, such as `chezmoi diff`.",
            fires: [NAMED_SOURCE, File("~/dotfiles/.vimrc", ""), Commit("~/dotfiles")],
            sound: [File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."), Commit("~/dotfiles")],
        }
        IN_FLIGHT = "in-flight" {
            summary: "A change to your dotfiles is not deployed yet",
            explanation: "It would be drift, but its path differs between `--in-flight-base` and the work tree. A note.",
            fix: "Deploy when the change is done.",
            fires: [NAMED_SOURCE,
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be brief."),
                    Commit("~/dotfiles"),
                    File("~/.claude/CLAUDE.md", "Be brief."),
                    File("~/dotfiles/claude/.claude/CLAUDE.md", "Be kind."),
                    ReportedBy(Reporter::InFlight)],
            sound: [File("~/.claude/CLAUDE.md", "Be kind.")],
        }
    }
}

pub mod tools {
    rules! { Tools;
        MISSING = "tool-missing" {
            summary: "`claude`, `git` or `gh` is not on PATH",
            explanation: "A note. `gh` is needed only for a project's issues, so its absence shows only with `--verbose`.",
            fix: "Install the program, or add its folder to `PATH`.",
            fires: [Removed("~/bin/claude")],
            sound: [Executable("~/bin/claude", "")],
        }
    }
}

pub mod processes {
    rules! { Processes;
        DASHBOARD = "dashboard-unresponsive" {
            summary: "A project's dashboard serves no page",
            explanation: "It accepts connections, but gives a 5xx or no HTTP answer within a second. A note.",
            fix: "Restart it.",
            fires: [File("~/.config/bob/provisions/shop.json", r#"{"_meta": {"project": "shop", "path": "~/shop"}}"#),
                    File("dev.json", r#"{"_bob_ports": {"dashboard": 4100}}"#),
                    Server(4100, 500)],
            sound: [Server(4100, 200)],
        }
        WARP_ORPHANED = "warp-orphaned" {
            summary: "A warp-drive run is recorded, but its process is gone",
            explanation: "Its state file keeps the next run from starting clean. A note.",
            fix: "The finding's fix sets the state file aside.",
            fires: [Commit("~/shop"),
                    File(".claude/.warp-drive-state.json", r#"{"phase": "coding", "session": {"pid": 99999999}}"#)],
            sound: [Removed(".claude/.warp-drive-state.json")],
        }
        WARP_UNREADABLE = "warp-unreadable" {
            summary: "A warp-drive state file does not load",
            explanation: "Whether a run is going there is not known. A note.",
            fix: "Correct or remove the file.",
            fires: [Commit("~/shop"), File(".claude/.warp-drive-state.json", r#"{"phase":"#)],
            sound: [File(".claude/.warp-drive-state.json", r#"{"phase": "completed"}"#)],
        }
    }
}

pub mod monitor {
    rules! { Settings;
        LEDGER_CUT = "ledger-cut-short" {
            summary: "The monitor's ledger ends in the middle of a line",
            explanation: "A crash of the system can leave it so. The monitor adds nothing to such a ledger, so it \
                records and notifies nothing.",
            fix: "The finding's fix sets the file aside. Then start the monitor again.",
            fires: [File("~/.local/state/bob/events.jsonl", r#"{"v":1,"#)],
            sound: [File("~/.local/state/bob/events.jsonl", "")],
        }
    }
}
