# shellcheck shell=bash
# An allow rule that a wider one covers.

write ~/.claude/settings.json <<'END'
{
  "permissions": {
    "allow": [
      "Bash(pnpm test --watch)",
      "Bash(pnpm test *)"
    ]
  }
}
END
