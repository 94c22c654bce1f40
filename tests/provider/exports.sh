#!/bin/sh
# exports.sh PROVIDER: nothing of the provider, or of the archive in it, is visible from outside.
set -eu
exports=$(nm --dynamic --defined-only --format=just-symbols "$1")
echo "$exports"
[ "$exports" = fi_prov_ini ]
