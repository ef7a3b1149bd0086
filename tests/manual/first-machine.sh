# shellcheck shell=bash
# A set-up that is not in git yet. git@example.com:you/dotfiles.git leads to an empty local repository.

root=$(dirname "$HOME")
git init -qb main --bare "$root/remote/dotfiles.git"
export GIT_CONFIG_GLOBAL=$root/gitconfig
git config --global "url.$root/remote/.insteadOf" git@example.com:you/
git config --global init.defaultBranch main

guarded '    "deny": ["Read(.env)"]'
