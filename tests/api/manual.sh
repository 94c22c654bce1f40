#!/bin/sh
# manual.sh BUILD FABOSD: installs the man pages, lints them, and looks up all that they must hold.
set -eu
build=$1 fabosd=$2
top=$(cd "$(dirname "$0")/../.." && pwd)
if ! command -v mandoc || ! command -v man; then
    echo "SKIP: needs mandoc and man"
    exit 77
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
for folder in man tools/fabosd; do
    DESTDIR=$work cmake -P "$build/$folder/cmake_install.cmake" >/dev/null
done
cd "$(dirname "$(find "$work" -name man7)")"

fail() {
    echo "$*"
    exit 1
}

# scdoc puts a paragraph break wherever its source has a blank line.
if mandoc -Tlint -Wwarning man1/* man3/fabosd-* man7/* 2>&1 | grep -v 'skipping paragraph macro'; then
    fail "mandoc has findings"
fi

# The compiler's view of the headers, so that a declaration cannot hide from headers.awk.
functions=$(cat "$top"/include/*.h | cc -E -P -I"$top/include" - |
    grep -v typedef | grep -oE '\b(fabosd|ofi|fi)_[a-z0-9_]+\(' | tr -d '(' | sort -u)
[ -n "$functions" ] || fail "the headers declare no functions"
# shellcheck disable=SC2086 # a list of names
man -M "$PWD" -w 3 $functions >/dev/null
for function in $functions; do
    read -r _ page <"man3/$function.3"
    grep -qF "\\fB$function\\fR(" "$page" || fail "$page does not describe $function"
done
man -M "$PWD" fabosd_shm_create | grep -q EEXIST || fail "man does not follow a link"

for flag in $("$fabosd" --help | sed -n 's/^  \([a-z]*\) .*/\1/p' | xargs -n 1 "$fabosd" help |
    sed -n 's/^  \(--[a-z-]*\).*/\1/p' | sort -u); do
    sed 's/\\-/-/g' man1/fabosd.1 | grep -qFe "\\fB$flag\\fR" || fail "fabosd(1) lacks $flag"
done
for setting in $("$fabosd" info | grep -o 'FABOSD_[A-Z_]*'); do
    grep -qF "\\fB$setting\\fR" man7/fabosd.7 || fail "fabosd(7) lacks $setting"
done
