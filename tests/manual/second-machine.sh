# shellcheck shell=bash
# A laptop with a rule of its own, after the first machine has synced.

# shellcheck source=tests/manual/first-machine.sh
. "$SCENES/first-machine.sh"
bob sync --yes git@example.com:you/dotfiles.git
become laptop "$root/laptop"
write ~/.claude/settings.json <<<'{"permissions": {"allow": ["Bash(make *)"]}}'
