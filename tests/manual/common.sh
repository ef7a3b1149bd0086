# shellcheck shell=bash
# What the scenes share. A scene is the home folder in which an example of the manual is run.

# Writes standard input to a file, and makes its folders.
write() {
    mkdir -p "$(dirname "$1")"
    cat >"$1"
}

# Writes standard input to an executable file.
program() {
    write "$1"
    chmod +x "$1"
}

# Commits everything in the current folder.
commit() {
    git add -A
    git commit -qm change
}

# Gives the user one hook, hooks/guard.sh, and these permission rules.
guarded() {
    program ~/.claude/hooks/guard.sh <<<$'#!/bin/sh\nexit 0'
    write ~/.claude/settings.json <<END
{
  "permissions": {
$1
  },
  "hooks": {
    "PreToolUse": [{"matcher": "Bash", "hooks": [
      {"type": "command", "command": "~/.claude/hooks/guard.sh"}
    ]}]
  }
}
END
}

# Makes the project ~/shop, and changes to it.
shop() {
    git init -qb main ~/shop
    cd ~/shop || return
    write .claude/settings.json <<<'{}'
    commit
}

# Goes on as the machine $1, whose home folder is $2.
become() {
    mkdir -p "$2/.claude"
    export BOB_MACHINE=$1 HOME=$2
    cd ~ || return
}

# Replaces the first $1 in the user's settings with $2.
edit_settings() {
    local text
    text=$(cat ~/.claude/settings.json)
    printf '%s\n' "${text/"$1"/$2}" >~/.claude/settings.json
}
