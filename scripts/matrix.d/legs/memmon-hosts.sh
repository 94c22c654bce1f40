# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables

release_1_0_0=15dc851

# with_only_loopback COMMAND...
with_only_loopback() {
    unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
}

# hooks_serve BUILD STRESS HOOKS_BUILD: one build's programs, with the hooks of another in place of its own.
hooks_serve() {
    local hooks=$3/src/hooks/libfabosd-hooks.so.1
    quietly env LD_PRELOAD="$hooks" "$1/tests/memmon-paths/test_releases" hooks_column_holds &&
        FABOSD_MEMMON_UFFD=off LD_PRELOAD=$hooks "$1/$2" 100000
}

check_hooks_of_1_0_0() {
    local new=$out/memmon-hosts old=$out/release-1.0.0
    if ! git cat-file -e "$release_1_0_0" 2>/dev/null; then
        record skipped "hooks of release 1.0.0: this checkout lacks its history"
        return
    fi
    mkdir -p "$old"
    git archive "$release_1_0_0" | tar -x -C "$old"
    quietly cmake -S "$old" -B "$old/build" -G Ninja -DCMAKE_BUILD_TYPE=None
    quietly ninja -C "$old/build" -j "$jobs" test_releases regcache
    check "the hooks of 1.0.0 serve this library" \
        hooks_serve "$new" tests/memmon/protocol/memmon_stress "$old/build"
    check "these hooks serve the library of 1.0.0" \
        hooks_serve "$old/build" examples/regcache/regcache "$new"
}

leg memmon-hosts "the monitor beside Open MPI, UCX, allocators, 1.0.0"
leg_memmon_hosts() {
    need_debian git iproute2 libjemalloc2 liblsan0 libtcmalloc-minimal4 libucx0 openmpi-bin
    with_only_loopback true || not_run "it needs a network namespace"
    may_lack=. configure memmon-hosts strict -DFABOSD_TEST_HOSTS=ON
    ninja -C "$out/memmon-hosts" -j "$jobs" --quiet memmon_hosts test_releases memmon_stress
    only=${only:-^hosts[.]} run_suite memmon-hosts with_only_loopback
    check_hooks_of_1_0_0
}
