#!/bin/sh
# harness.sh SCRIPT NAME OS FABOSD FAKE: runs the function test_NAME of SCRIPT in an empty folder.
# FAKE is the command on a fake kernel, or "none".
set -eu
script=$1 name=$2 os=$3 program=$4 fake=$5

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# A script, so that `fabosd run` can run it too.
use_program() {
    printf '#!/bin/sh\nexec %s "%s" "$@"\n' "${FABOSD_TEST_EMULATOR:-}" "$1" >fabosd
    chmod +x fabosd
}
use_program "$program"

skip() {
    echo "SKIP: $*"
    exit 77
}

needs_binding() {
    [ "$os" != generic ] || skip "the generic layer cannot bind"
}

# on_fake_kernel ALLOWED BOUND
on_fake_kernel() {
    [ "$fake" != none ] || skip "the fake kernel needs the linux layer"
    export FAKE_CPUS_ALLOWED="$1" FAKE_CPUS_BOUND="$2"
    use_program "$fake"
}

fail() {
    printf 'failed: %s\nafter: fabosd %s\n--- stdout\n' "$*" "${last:-}"
    cat out
    echo "--- stderr"
    cat err
    exit 1
}

# exits STATUS ARGUMENT...: runs fabosd, and keeps what it prints in the files out and err.
exits() {
    wanted=$1
    shift
    last=$*
    status=0
    ./fabosd "$@" >out 2>err || status=$?
    [ "$status" = "$wanted" ] || fail "the status is $status, not $wanted"
}

# is FILE TEXT; has FILE TEXT; lacks FILE TEXT
is() {
    [ "$(cat "$1")" = "$2" ] || fail "$1 is not: $2"
}

has() {
    grep -qF -e "$2" "$1" || fail "$1 lacks: $2"
}

lacks() {
    ! grep -qF -e "$2" "$1" || fail "$1 has: $2"
}

# prints TEXT ARGUMENT...: succeeds with exactly this result and no message.
prints() {
    text=$1
    shift
    exits 0 "$@"
    is out "$text"
    is err ""
}

# refuses STATUS MESSAGE ARGUMENT...: fails with this message and no result.
refuses() {
    wanted=$1 text=$2
    shift 2
    exits "$wanted" "$@"
    has err "$text"
    is out ""
}

escape=$(printf '\033')
export escape

# shellcheck source=/dev/null
. "$script"
"test_$name"
