#!/bin/sh
# abi.sh CHECK COMPILER [OPTION...]: checks src/linux/abi.h against the kernel's headers that this
# compiler finds. Nothing is run, so it may compile for any CPU.
set -eu
check=$1
shift
here=$(cd "$(dirname "$0")" && pwd)
sources=$here/../../src
abi=$sources/linux/abi.h
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

read_headers() {
    for header in linux/version.h $(sed -nE 's|^/[*] <(.*)> [*]/$|\1|p' "$abi"); do
        printf '#if __has_include(<%s>)\n#include <%s>\n#endif\n' "$header" "$header"
    done >"$work/kernel.h"
    "$@" -E -dD "$work/kernel.h" >"$work/kernel.i"
    if ! grep -q LINUX_VERSION_CODE "$work/kernel.i"; then
        echo "SKIP: the kernel's headers are not installed"
        exit 77
    fi
}

# compare FILE COMPILER...
compare() {
    cat - >"$work/compare.c" <<END
#include "$1"
#include "kernel.h"
#include <stddef.h>
#define SAME_FIELD(a, x, b, y) \
    (offsetof(a, x) == offsetof(b, y) && sizeof(((a *)0)->x) == sizeof(((b *)0)->y))
END
    awk -f "$here/assertions.awk" "$work/kernel.i" "$1" >>"$work/compare.c"
    shift
    "$@" -fsyntax-only "$work/compare.c"
}

copies_match_the_kernels_headers() {
    read_headers "$@"
    compare "$abi" "$@"
    echo "$(grep -c ^_Static_assert "$work/compare.c") comparisons hold"
    sed -nE 's|^/[*] (not compared: .*) [*]/|\1|p' "$work/compare.c"
}

every_copy_matches_the_kernels_headers() {
    copies_match_the_kernels_headers "$@"
    ! grep -q 'not compared' "$work/compare.c"
}

# The mistakes: a number, a name, a field's place, its width, a size, and a form that hides a copy.
a_wrong_copy_is_caught() {
    read_headers "$@"
    compare "$abi" "$@"
    for mistake in s/0x8946/0x8947/ s/_GSET/_GET/ 's/modes\[8/modes[6/; s/port\[14/port[16/' \
        's/uint32_t cmd/uint16_t cmd/; s/modes\[8/modes[10/' 's/rest\[14/rest[18/' \
        's/^#define \(FABOSD__ETHTOOL_GSET\) .*/enum { \1 = 1 };/'; do
        sed "$mistake" "$abi" >"$work/wrong.h"
        if compare "$work/wrong.h" "$@" 2>/dev/null; then
            echo "not caught: $mistake"
            return 1
        fi
    done
}

# These are the signs of a copy: a stand-in for a missing macro, the number of an ioctl or a system
# call, a hexadecimal constant, and a structure whose size matters. The ring of AIO is in no header,
# so its reader checks the ring's own magic number instead.
no_copy_lies_elsewhere() {
    cd "$sources"
    ! grep -nE -e '^#ifndef |^#if.*!defined|\b_IO[RW]*\(|syscall\([0-9]|(=|#define .*) 0x' \
        -e "_Static_assert\(sizeof|[Tt]he kernel's (ABI|struct|layout)" linux/*.[ch] hooks/linux.c |
        grep -vE '^linux/abi[.]h:|#ifndef FABOSD_.*_H$|^linux/doorbell_rings[.]c:.*RING_MAGIC'
}

"$check" "$@"
