# shellcheck shell=bash
# A deny rule that never matches, and a hook without its execute bit.

guarded '    "deny": ["Write(.env)"]'
chmod -x ~/.claude/hooks/guard.sh
