#!/bin/sh
# programs.sh c99|c++11|readme COMPILER LINK_ARGUMENT...: builds and runs uses.c, or each block of C
# in the README.
set -eu
what=$1 compiler=$2
shift 2
here=$(dirname "$0")
command -v "$compiler" || { echo "SKIP: needs $compiler" && exit 77; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [ "$what" = readme ]; then
    awk -v work="$work" '/^```/ { file = $0 == "```c" ? work "/line-" NR ".c" : ""; next }
                         file != "" { print >file }' "$here/../../README.md"
else
    cp "$here/uses.c" "$work"
fi
case $what in
c++11) language="-x c++ -std=c++11" ;;
*) language=-std=c99 ;;
esac

for source in "$work"/*.c; do
    # shellcheck disable=SC2086 # a list of flags
    "$compiler" $language -Wall -Wextra -Wpedantic -Werror -I"$here" -I"$here/../../include" \
        -o "$work/program" "$source" -x none "$@"
    "$work/program"
done
