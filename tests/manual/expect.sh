# shellcheck shell=bash
# A repository whose rules fail their own test.

shop
write .claude/settings.json <<<'{"permissions": {"allow": ["Bash(git *)"]}}'
write .claude/bob.toml <<'END'
[[expect]]
call = "git push origin main"
verdict = ["deny", "ask"]
reason = "main is protected"
END
commit
