#!/usr/bin/env bash
# Puts bob on the job's PATH: the release $VERSION, or else a build of this action's own commit.
set -euo pipefail

readonly prefix=$RUNNER_TEMP/bob
mkdir -p "$prefix/bin"

if [[ $VERSION ]]; then
    case "$RUNNER_OS $RUNNER_ARCH" in
    'Linux X64') target=x86_64-unknown-linux-gnu ;;
    'Linux ARM64') target=aarch64-unknown-linux-gnu ;;
    'macOS X64') target=x86_64-apple-darwin ;;
    'macOS ARM64') target=aarch64-apple-darwin ;;
    *)
        echo "::error::bob runs on Linux and macOS, not on $RUNNER_OS $RUNNER_ARCH"
        exit 2
        ;;
    esac
    cd "$prefix"
    gh release download --clobber --pattern "bob-$target.tar.gz" --pattern SHA256SUMS -- "$VERSION"
    grep -F "bob-$target.tar.gz" SHA256SUMS | shasum -a 256 --check
    tar -xzf "bob-$target.tar.gz" -C bin bob
else
    # Run from there, so that the checked repository's toolchain and cargo config take no part.
    cd "$GITHUB_ACTION_PATH/../../.."
    # An unoptimised build is ready minutes sooner, and the check still takes under a second.
    cargo install --locked --debug --path . --root "$prefix"
fi
echo "$prefix/bin" >>"$GITHUB_PATH"
