# shellcheck shell=bash
# Two machines that were in step. Each has added a rule since, and the laptop has synced its own.

# shellcheck source=tests/manual/second-machine.sh
. "$SCENES/second-machine.sh"
bob sync --yes git@example.com:you/dotfiles.git
become farm-01 "$root/user"
bob sync --yes
become laptop "$root/laptop"
edit_settings '"Read(.env)"' '"Read(.env)", "Bash(shred *)"'
bob sync --yes
become farm-01 "$root/user"
edit_settings '"Bash(make *)"' '"Bash(make *)", "Bash(cargo test *)"'
