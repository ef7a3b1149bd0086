#!/usr/bin/env bash
# Annotates the findings in $FOLDER, and exits as `bob lint` does.
set -uo pipefail

# GitHub shows only ten annotations of a level, so the summary has them all. Indented, it is code.
bob lint --color never -- "$FOLDER" 2>&1 | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"

if [[ $WANTS_SARIF == true ]]; then
    readonly sarif=$RUNNER_TEMP/bob-lint.sarif
    bob lint --format sarif -- "$FOLDER" >"$sarif" 2>/dev/null
    if [[ -s $sarif ]]; then echo "sarif=$sarif" >>"$GITHUB_OUTPUT"; fi
fi

bob lint --format github -- "$FOLDER"
