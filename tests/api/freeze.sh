#!/bin/sh
# freeze.sh declarations | freeze.sh command FABOSD SUBJECT
# Compares what there is today with the file of that name here. With FABOSD_FREEZE set, it first
# appends what is new. It never removes a line.
set -eu
here=$(dirname "$0")
top=$here/../..
part=$1
frozen=$here/$part.frozen
shift

today=$(mktemp)
trap 'rm "$today"' EXIT
if [ "$part" = command ]; then
    sh "$here/command.sh" "$@"
else
    awk -f "$top/man/headers.awk" -f "$here/declarations.awk" "$top"/include/fabosd/*.h \
        "$top"/include/*.h
fi >"$today"

# only_in A B: the lines of A that B neither has nor declares unseen.
only_in() {
    awk 'FILENAME == ARGV[1] { if (sub(/^unseen /, "")) unseen[$0]; else known[$0]; next }
         { for (prefix in unseen) if (index($0, prefix) == 1) next }
         !($0 in known) && !/^unseen /' "$2" "$1"
}

new=$(only_in "$today" "$frozen")
gone=$(only_in "$frozen" "$today")
if [ -n "$new" ] && [ -n "${FABOSD_FREEZE:-}" ]; then
    printf '%s\n' "$new" | tee -a "$frozen"
    new=
fi
[ -z "$gone" ] || printf 'Released, but changed or gone:\n%s\n' "$gone"
[ -z "$new" ] || printf 'New; scripts/freeze makes it a promise:\n%s\n' "$new"
[ -z "$gone$new" ] || exit 1
if grep '^unseen ' "$today"; then
    echo "SKIP: all else holds, but that needs a mount namespace, or a kernel with NUMA"
    exit 77
fi
