#!/bin/sh
# stack.sh OBJDUMP OBJECT...: prints the deepest path of each public call, and fails if one is over
# its bound. Each function has a section of its own, whose relocations name what it calls.
set -eu
export LC_ALL=C
objdump=$1
shift

for object; do
    echo "OBJECT $object"
    sed -E 's/^[^	]*:/FRAME /' "${object%.o}.su"
    "$objdump" -r "$object"
done | awk -f "$(dirname "$0")/stack.awk"
