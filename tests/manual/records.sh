# shellcheck shell=bash
# Two recorded sessions, in which a guard crashed on each call and the user approved each call.

guarded '    "deny": ["Read(.env)"]'
program ~/../bin/python3 <<<'#!/bin/sh'
program ~/.claude/hooks/guard.py <<<$'#!/usr/bin/env python3\nimport yaml'
edit_settings guard.sh guard.py
touch -t 202606010000 ~/.claude/hooks/guard.py
write ~/.claude/skills/pdf/SKILL.md <<<$'---\nname: pdf\ndescription: Reads PDFs\n---\nRead.'
shop
for _ in {1..300}; do echo 'Write a test for every change.'; done >CLAUDE.md

# Prints one line of a transcript, with the further fields $1.
row() {
    rows=$((${rows:-10} + 1))
    printf '{"uuid":"%s","timestamp":"2026-06-30T%s:00:%sZ","cwd":"%s","version":"2.1.358","entrypoint":"cli",%s}\n' \
        "$rows" "$hour" "$rows" "$PWD" "$1"
}

transcripts=~/.claude/projects/${PWD//[^a-zA-Z0-9]/-}
mkdir -p "$transcripts"
for hour in 07 09; do
    for call in "a$hour" "b$hour"; do
        row '"type":"assistant","message":{"content":[{"type":"tool_use","id":"'$call'","name":"Bash","input":{"command":"cargo test '$call'"}}]}'
        row '"type":"attachment","attachment":{"type":"hook_non_blocking_error","hookName":"PreToolUse:Bash","hookEvent":"PreToolUse","toolUseID":"'$call'","command":"~/.claude/hooks/guard.py","exitCode":1,"stderr":"ModuleNotFoundError: No module named '\''yaml'\''"}'
        row '"type":"user","permissionDecision":{"decision":"accept","source":"user_temporary"},"message":{"content":[{"type":"tool_result","tool_use_id":"'$call'","content":"ok"}]}'
    done >"$transcripts/$hour.jsonl"
    TZ=UTC touch -t "20260630${hour}01" "$transcripts/$hour.jsonl"
done

# A session that is open. Process 1 always exists, and the stand-in for ps gives its age.
program ~/../bin/ps <<<$'#!/bin/sh\ncase "$*" in *" -p 1") echo 01:00 ;; esac'
write ~/.claude/sessions/1.json <<<"{\"pid\": 1, \"cwd\": \"$PWD\", \"status\": \"waiting\"}"
TZ=UTC touch -t 202606301200 ~/.claude/sessions/1.json
