# shellcheck shell=bash
# Two machines that have given one setting different values.

# shellcheck source=tests/manual/edited.sh
. "$SCENES/edited.sh"
bob sync --yes
edit_settings '{' '{"cleanupPeriodDays": 90,'
become laptop "$root/laptop"
edit_settings '{' '{"cleanupPeriodDays": 14,'
bob sync --yes
become farm-01 "$root/user"
