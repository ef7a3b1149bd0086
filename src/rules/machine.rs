//! Rules that the host engine raises about the machine around the session.

pub mod source {
    rules! { Source;
        BEHIND = "source-behind" {
            summary: "Your dotfiles repository is behind its upstream",
            explanation: "Another machine has pushed changes that this one lacks. `bob` compares with what was last \
                fetched, and never fetches.",
            fix: "A fast-forward pull. Where that would fail or replace an ignored file, the fix shows `git status -sb`.",
        }
        DIRTY = "source-dirty" {
            summary: "Your dotfiles repository has uncommitted changes",
            explanation: "Your other machines lack them. A note.",
            fix: "Commit and push them.",
        }
        UNPUSHED = "source-unpushed" {
            summary: "Your dotfiles repository has commits that are not pushed",
            explanation: "Your other machines lack them. A note.",
            fix: "`git push`.",
        }
    }
}

pub mod deploy {
    rules! { Deploy;
        MISSING = "deploy-missing" {
            summary: "A file of your dotfiles is not in ~/.claude yet",
            explanation: "Claude Code reads only the copy in `~/.claude`.",
            fix: "`bob deploy`, or your own deploy command.",
        }
        BEHIND = "deploy-behind" {
            summary: "A file in ~/.claude is older than its source",
            explanation: "It equals an earlier commit, so replacing it loses nothing.",
            fix: "`bob deploy`, or your own deploy command.",
        }
        MODE = "deploy-mode" {
            summary: "A file is executable in your dotfiles, but not in ~/.claude",
            explanation: "A hook that runs it directly fails.",
            fix: "`bob deploy`.",
        }
        ORPHAN = "deploy-orphan" {
            summary: "A file was deleted from your dotfiles, but still loads",
            explanation: "It is still in `~/.claude` as it was committed. It is kept for as long as a hook runs it.",
            fix: "`bob deploy`. If a hook runs the file, remove that hook first.",
        }
        EDITED = "deploy-edited" {
            summary: "A file in ~/.claude was edited, and your dotfiles lack the edit",
            explanation: "It is like no version that the repository has had, so `bob deploy` leaves it alone.",
            fix: "Look at the difference. Copy the edit into the repository, or drop it with `bob deploy --overwrite`.",
        }
        LOCAL = "deploy-local" {
            summary: "A file is only on this machine",
            explanation: "It was never in your dotfiles. A note.",
            fix: "Add it to the repository, or to `exclude` under `[host]` in the config.",
        }
        UNCHECKED = "deploy-unchecked" {
            summary: "A file is not compared with your dotfiles",
            explanation: "It comes from a template, a script, a submodule or a symlink; or the source that you named \
                has nothing to compare. A note.",
            fix: "Check it with your dotfiles tool, such as `chezmoi diff`.",
        }
        IN_FLIGHT = "in-flight" {
            summary: "A change to your dotfiles is not deployed yet",
            explanation: "It would be drift, but its path differs between `--in-flight-base` and the work tree. A note.",
            fix: "Deploy when the change is done.",
        }
    }
}

pub mod tools {
    rules! { Tools;
        MISSING = "tool-missing" {
            summary: "`claude`, `git` or `gh` is not on PATH",
            explanation: "A note. `gh` is needed only for a project's issues, so its absence shows only with `--verbose`.",
            fix: "Install the program, or add its folder to `PATH`.",
        }
    }
}

pub mod processes {
    rules! { Processes;
        DASHBOARD = "dashboard-unresponsive" {
            summary: "A project's dashboard serves no page",
            explanation: "It accepts connections, but gives a 5xx or no HTTP answer within a second. A note.",
            fix: "Restart it.",
        }
        WARP_ORPHANED = "warp-orphaned" {
            summary: "A warp-drive run is recorded, but its process is gone",
            explanation: "Its state file keeps the next run from starting clean. A note.",
            fix: "The finding's fix sets the state file aside.",
        }
        WARP_UNREADABLE = "warp-unreadable" {
            summary: "A warp-drive state file does not load",
            explanation: "Whether a run is going there is not known. A note.",
            fix: "Correct or remove the file.",
        }
    }
}
