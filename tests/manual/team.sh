# shellcheck shell=bash
# A repository whose hook was committed without its execute bit.

shop
write .claude/guard.sh <<<$'#!/bin/sh\nexit 0'
write .claude/settings.json <<'END'
{"hooks": {"PreToolUse": [{"hooks": [{
  "type": "command",
  "command": "\"$CLAUDE_PROJECT_DIR\"/.claude/guard.sh"
}]}]}}
END
commit
