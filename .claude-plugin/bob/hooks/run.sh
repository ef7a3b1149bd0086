#!/bin/sh
# Runs bob if it is installed. It always exits 0, since Claude Code reads 2 as a refusal.
# `bob-status` comes first: a Neovim version manager is also called `bob`.
for program in bob-status bob; do
    if command -v "$program" >/dev/null; then
        "$program" "$@" 2>/dev/null
        break
    fi
done
exit 0
