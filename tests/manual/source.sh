# shellcheck shell=bash
# Dotfiles in ~/dotfiles, with one new rule there and one here, and a new skill that holds a password.

git init -qb main ~/dotfiles
export BOB_SOURCE=~/dotfiles
guarded '    "deny": ["Read(.env)"]'
bob keep --all
cd ~/dotfiles || return
commit
write claude/.claude/settings.json <<<"$(sed 's/"Read(.env)"/&, "Bash(shred *)"/' ~/.claude/settings.json)"
commit
cd ~ || return
edit_settings '"deny"' '"allow": ["Bash(make *)"], "deny"'
write ~/.claude/skills/report/SKILL.md <<<$'---\nname: report\ndescription: Reports sales\n---\nRun query.py.'
write ~/.claude/skills/report/query.py <<<'password = "x7Kq2mVz9RtL4wPb"'
