# shellcheck shell=bash
# In a project, with permission rules of the user's, one of which never matches.

write ~/.claude/settings.json <<'END'
{
  "permissions": {
    "allow": ["Bash(pnpm test *)", "Bash(pnpm install)", "Bash(python3 *)"],
    "ask": ["Bash(git push *)"],
    "deny": ["Read(.env)", "Read($HOME/.ssh/**)"]
  }
}
END
shop
