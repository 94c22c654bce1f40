# shellcheck shell=sh disable=SC2154 # harness.sh sets the variables
# What the command loads, as glibc's loader tells it.

# traced ARGUMENT...: the file "loaded" names each library that the command loads.
traced() {
    [ -z "${FABOSD_TEST_EMULATOR:-}" ] || skip "needs a native build"
    attempt env LD_DEBUG=files "$program" "$@"
    grep 'file=' err >loaded || skip "needs glibc's loader"
}

needs_split() {
    needs_binding
    traced --version
    grep -q 'command\.so' loaded || skip "this build has the command in one file"
}

# An empty plugin folder would show nothing, so hwloc's own has to have some.
needs_plugins() {
    needs_binding
    traced calc --topology "core:2 pu:1" core:0
    grep -q 'hwloc_.*\.so' loaded || skip "hwloc has no plugins here"
}

test_plain_run_loads_only_libc() {
    needs_split
    traced run "$(./fabosd calc +0)" -- true
    is loaded "$(grep 'file=libc\.so' loaded)"
}

test_plain_run_fails_as_any_other() {
    needs_binding
    cpu=$(./fabosd calc +0)
    refuses 127 "cannot run 'no-such-program'" run "$cpu" no-such-program
    refuses 126 "cannot run '/'" run "$cpu" -- /
    refuses 125 "no program was given" run "$cpu" --
    refuses 125 "unknown option '--nope'" run "$cpu" --nope true
    refuses 127 "cannot run '--'" run "$cpu" -- -- true
}

test_program_without_its_module_says_so() {
    needs_split
    cp "$program" alone
    use_program "$PWD/alone"
    ! ./fabosd --version >/dev/null 2>&1 || skip "an installed module stands in"
    refuses 125 "cannot load the rest of this command" calc 0
    has err "fabosd/command.so from this program's folder"
}

test_linked_program_finds_its_module_without_proc() {
    needs_split
    ln -s "$program" linked
    hidden='mount -t tmpfs none /proc && exec "$@"'
    unshare -rm sh -c "$hidden" sh true 2>/dev/null || skip "needs to hide /proc"
    attempt unshare -rm sh -c "$hidden" sh env LD_DEBUG=files ./linked calc 0
    is out 0
    has err "calling init: $(dirname "$(realpath "$program")")/"
}

# Any option sends a run to the module.
test_plain_run_and_module_agree() {
    needs_split
    cpu=$(./fabosd calc +0)
    for cpus in "$cpu" " $cpu," "$(./fabosd calc all)" "" 0x0 8191 8192 1-0; do
        for words in "grep Cpus_allowed /proc/self/status" env no-such-program; do
            # shellcheck disable=SC2086 # a list of words
            ./fabosd run "$cpus" $words >out 2>&1 || echo "status $?" >>out
            # shellcheck disable=SC2086 # a list of words
            ./fabosd run --exclude "" "$cpus" $words >err 2>&1 || echo "status $?" >>err
            cmp -s out err || fail "they differ for '$cpus' and $words"
        done
    done
}

test_plugins_load_only_for_a_device() {
    needs_plugins
    for words in "run core:all true" "run --no-smt all true" "plan --ranks 1" "show $$"; do
        # shellcheck disable=SC2086 # a list of words
        traced $words
        lacks loaded hwloc_
    done
    for words in "calc NEAR:x" "calc --exclude near:x core:all" "plan --ranks 1 --near x"; do
        # shellcheck disable=SC2086 # a list of words
        ! LD_DEBUG=files "$program" $words >out 2>err || fail "there is a device x"
        has err hwloc_
    done
}

test_program_inherits_the_plugin_path_unchanged() {
    needs_binding
    exits 0 run core:all env
    lacks out HWLOC_PLUGINS_PATH
    attempt env HWLOC_PLUGINS_PATH=/mine ./fabosd run core:all env
    has out HWLOC_PLUGINS_PATH=/mine
}
