#!/bin/sh
# usage: harness.sh SCRIPT NAME WIRES
# Runs the function test_NAME of SCRIPT in a scratch directory, against the example WIRES.
set -eu
script=$1 name=$2 program=$3

fail() {
    echo "FAIL: $*"
    tail -n 20 ./*.out ./*.err 2>/dev/null
    exit 1
}

skip() {
    echo "SKIP: $*"
    exit 77
}

# Runs the example in the foreground.
wires() {
    # shellcheck disable=SC2086 # a command and its arguments, or nothing
    ${FABOSD_TEST_EMULATOR:-} "$program" "$@"
}

# start WHO ARGUMENT...: runs the example behind the command in $inside, if any. Its output goes
# through a pipe into WHO.out.
start() {
    who=$1
    shift
    mkfifo "$who.pipe"
    : >"$who.out"
    cat "$who.pipe" >>"$who.out" &
    # shellcheck disable=SC2086 # the same
    ${inside:-} ${FABOSD_TEST_EMULATOR:-} "$program" "$@" >"$who.pipe" 2>"$who.err" &
    echo $! >"$who.pid"
}

# eventually COMMAND...
eventually() {
    tries=0
    until "$@"; do
        tries=$((tries + 1))
        [ $tries -lt 3000 ] || fail "never true: $*"
        sleep 0.02
    done
}

# says WHO PATTERN: waits for a line that begins so.
says() {
    eventually grep -q "^$2" "$1.out"
}

address_of() {
    says "$1" '0[46]:'
    head -n 1 "$1.out"
}

# signal NAME WHO
signal() {
    kill "-$1" "$(cat "$2.pid")"
}

# exits WHO STATUS
exits() {
    status=0
    wait "$(cat "$1.pid")" || status=$?
    rm "$1.pid"
    [ $status = "$2" ] || fail "$1 exited with $status, not $2"
}

# events WHO LIST: the first word of each of its events, exactly.
events() {
    seen=$(grep -v '^0[46]:' "$1.out" | cut -d' ' -f1 | tr '\n' ' ')
    [ "$seen" = "$2 " ] || fail "$1 saw '$seen', not '$2'"
}

clean_up() {
    for file in ./*.pid; do
        [ ! -f "$file" ] || kill -KILL "$(cat "$file")" 2>/dev/null || :
    done
    wait
    rm -rf "$scratch"
}

scratch=$(mktemp -d)
trap clean_up EXIT
trap 'exit 1' INT TERM
cd "$scratch"
# shellcheck source=/dev/null
. "$script"
"test_$name"
