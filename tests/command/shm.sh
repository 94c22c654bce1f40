# shellcheck shell=sh disable=SC2154 # harness.sh sets the variables

# Cleaning must not meet other tests' segments, so the test starts again with a /dev/shm of its own.
# On the FreeBSD model and in the FreeBSD guest, each test has the names to itself anyway.
with_private_segments() {
    needs shm-recovery
    [ "$(uname) ${FABOSD_TEST_DISPOSABLE:-}" != "FreeBSD 1" ] || return 0
    [ "$(uname)" = Linux ] || skip "needs a private /dev/shm"
    [ -z "${FREEBSD_MODEL_ROOT:-}${PRIVATE_SHM:-}" ] || return 0
    isolate="unshare -m"
    [ "$(id -u)" = 0 ] || isolate="unshare -rm"
    $isolate mount -t tmpfs shm /dev/shm 2>/dev/null || skip "needs a mount namespace"
    # shellcheck disable=SC2016 # for the inner shell
    PRIVATE_SHM=1 $isolate sh -c 'mount -t tmpfs shm /dev/shm && exec sh "$@"' sh "$0" "$script" \
        "$name" "$os" "$has" "$lacks" "$program" "$fake" "$subject"
    exit
}

test_clean_removes_only_the_stale() {
    with_private_segments
    (run_subject stale-segment "dead${escape}[0m")
    (run_subject kept-segment kept)
    start_subject live-segment live

    exits 0 shm list
    grep -q '^stale  *4 KiB 0600 .* dead\\x1b\[0m$' out || fail "no stale segment"
    exits 0 shm list --json
    has out "{\"name\":\"live\",\"state\":\"live\",\"size\":4096,\"uid\":$(id -u),\"mode\":\"0600\",\"creator\":$pid}"

    exits 0 shm clean --json
    has out '{"removed":[{"name":"dead\u001B[0m","state":"stale"'
    prints "removed 0 stale segments" shm clean
    exits 0 shm list --json
    has out '"name":"kept","state":"kept"'
    has out '"name":"live"'
    lacks out dead
    stop_subject
}

test_wrong_usage_exits_2() {
    refuses 2 "say list or clean" shm
    refuses 2 "unknown action 'purge'" shm purge
    refuses 2 "--all-users goes with clean" shm list --all-users
}
