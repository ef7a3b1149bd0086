# shellcheck shell=bash
# The monitor has run once, and a deny rule was removed afterwards.

guarded '    "deny": ["Read(.env)", "Bash(shred *)"]'
BOB_NOW=2026-06-28T12:00:00Z bob monitor --once
edit_settings ', "Bash(shred *)"' ''
