# shellcheck shell=bash
# Two machines that share a folder. The laptop lacks a deny rule, and its hook cannot start.

mkdir -p ~/Sync/bob
export BOB_CONFIG=~/config.toml
printf '[fleet]\nshare = "%s"\n' ~/Sync/bob >"$BOB_CONFIG"
own_home=$HOME

become laptop "$(dirname "$HOME")/laptop"
guarded '    "deny": ["Read(.env)"]'
chmod -x ~/.claude/hooks/guard.sh
BOB_NOW=2026-06-30T10:00:00Z bob fleet publish

become farm-01 "$own_home"
guarded '    "deny": ["Read(.env)", "Bash(shred *)"]'
