# shellcheck shell=bash
# What the scenes share. A scene is the home folder in which an example of the manual is run.

# Writes standard input to a file, and makes its folders.
write() {
    mkdir -p "$(dirname "$1")"
    cat >"$1"
}
