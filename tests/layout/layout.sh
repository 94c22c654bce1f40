#!/bin/sh
# layout.sh CHECK NM OBJECT...: prints what breaks a rule of the tree's shape, and fails if anything
# does. A module is a file of src/ without its ending, so a source and its header are one module.
set -eu
export LC_ALL=C
check=$1 nm=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Lines of "MODULE TYPE SYMBOL".
"$nm" -A -g -P "$@" | sed -nE 's|/[.]/|/|; s|.*/fabosd-topo[.]dir/__/||; s|.*/fabosd-topo[.]dir/|topo/|
    s|.*/fabosd[.]dir/||; s|^(.*)[.]c[.]o: ([a-z][A-Za-z0-9_]*) (.).*|\1 \3 \2|p' >"$work/symbols"
grep -q '^core/cpuset/parse T fabosd_cpuset_parse$' "$work/symbols"
cd "$(dirname "$0")/../../src"

# These two print "USER USED" for modules.
includes() {
    grep -r '^#include "' . | sed -E 's|^[.]/(.*)[.][ch]:#include "(.*)[.]h".*|\1 \2|'
}

calls() {
    awk 'NR == FNR { if ($2 != "U") home[$3] = $1; next }
         $2 == "U" && $3 in home { print $1, home[$3] }' "$work/symbols" "$work/symbols"
}

no_module_depends_on_itself() {
    grep -rn '^#include "[^/]*"' . || true # a path that does not start at src/ would hide a circle
    { includes && calls; } | tsort >/dev/null || echo "tsort found a circle"
}

subsystems_use_only_what_they_build_on() {
    { includes && calls; } | awk -F '[/ ]' '
        BEGIN { on["wire"] = "pollset"; on["shm"] = "pages"; on["peer"] = "shm" }
        $1 == "core" && $4 == "topo" { print }
        $1 != "core" || $4 != "core" || $2 == $5 || $5 == "base" || $5 == on[$2] { next }
        $2 == "base" || $5 != "cpuset" { print }'
    includes | grep -E '^(core|topo)/[^ ]* ' | grep -vE ' (core/|topo/|hooks/shared$)' || true
}

# The rule of core/base/sys.h, with the plain helpers that the seams name.
os_folders_use_only_the_seams_and_the_base() {
    { includes && calls; } | grep -vE '^(core|topo|ofi|hooks)/' | grep -E ' (core|topo)/' |
        grep -vE ' (core/(base|cpuset)/|core/pages/map$|core/shm/trailer$|.*[/_]sys$|topo/(facts|discover)$)' |
        grep -v '^unix/udp core/wire/address$' || true
}

os_folders_define_nothing_public() {
    awk '$2 != "U" && $3 !~ /^fabosd__/ && ($1 !~ /^(core|topo)\// || $3 !~ /^fabosd_/)' "$work/symbols"
}

no_private_name_mimics_a_public_one() {
    awk '$2 != "U" { sub(/__/, "_", $3); print $3 }' "$work/symbols" | sort | uniq -d
}

core_asks_for_no_os() {
    grep -rnE '__(linux|[A-Za-z]*BSD|APPLE|MACH|DragonFly|sun|GLIBC|unix)|fabosd_os_name|FABOSD_OS_NAME' core topo |
        grep -v '^core/base/os_name[.]c:' || true
}

"$check" >"$work/found"
cat "$work/found"
[ ! -s "$work/found" ]
