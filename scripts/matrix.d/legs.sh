# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables
# The legs, in the order that they run. `leg NAME PROOF` announces the function leg_NAME.

legs=()
declare -A proof
leg() {
    legs+=("$1")
    # shellcheck disable=SC2034 # scripts/matrix prints it
    proof[$1]=$2
}

# Here the tests are optimised too, for the warnings that it brings and for the guests' sake.
build_gcc() {
    need_to_test
    build gcc strict -DCMAKE_C_COMPILER=gcc -DFABOSD_TEST_OPTIONS=
}

leg gcc "runs on this kernel"
leg_gcc() {
    build_gcc
    run_suite gcc
}

leg clang "runs on this kernel"
leg_clang() {
    need_debian clang
    build clang strict -DCMAKE_C_COMPILER=clang
    run_suite clang
}

# The sanitizers' fixed address ranges collide with the wide randomisation of newer kernels.
leg asan "runs on this kernel under ASan and UBSan"
leg_asan() {
    optimise='-O1 -g1' build asan asan
    FABOSD_TEST_SLOWDOWN=2 run_suite asan setarch --addr-no-randomize
}

leg tsan "runs on this kernel under TSan"
leg_tsan() {
    optimise='-O1 -g1' build tsan tsan
    FABOSD_TEST_SLOWDOWN=5 run_suite tsan setarch --addr-no-randomize
}

# The checkout may be closed to other users, so this leg builds a copy.
leg unprivileged "runs on this kernel without root, unoptimised"
leg_unprivileged() {
    local as_user=()
    need_build_tools
    copy=$(mktemp -d /tmp/fabosd-matrix.XXXXXX)
    trap 'rm -rf "$copy"' EXIT
    tar -c --exclude=./build --exclude=./.git . | tar -x -C "$copy"
    cd "$copy" || exit
    out=$copy build build strict -DCMAKE_BUILD_TYPE=Debug
    if ((EUID == 0)); then
        chown -R nobody "$copy"
        as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups --reset-env)
    fi
    out=$copy run_suite build "${as_user[@]}"
}

leg generic "the plain POSIX layer runs on this kernel"
leg_generic() {
    build generic generic
    run_suite generic
}

leg musl "runs on this kernel with musl; hwloc users only compile"
leg_musl() {
    need_debian musl-tools
    build_without_packages musl --toolchain "$root/cmake/toolchains/musl.cmake"
    run_suite musl
}

leg i386 "runs on this kernel as 32-bit code"
leg_i386() {
    build_debian_cross i386 i386 i686-linux-gnu
    run_suite i386
}

leg s390x "runs big-endian under qemu-user"
leg_s390x() {
    need_debian qemu-user
    build_debian_cross s390x s390x s390x-linux-gnu -DCROSS_QEMU=qemu-s390x
    FABOSD_TEST_SLOWDOWN=10 run_suite s390x
}

leg numa-guest "runs on Linux 6.1 and 6.12: 3 nodes, 8 and 72 CPUs"
leg_numa_guest() {
    local guest guests=()
    need_debian cpio qemu-system-x86
    build_gcc
    x86_guest linux-6.1 linux-image-cloud-amd64 8 "${only:-.}" &
    guests+=($!)
    x86_guest linux-6.12 linux-image-6.12-cloud-amd64 8 "${only:-.}" &
    guests+=($!)
    if [[ -z $only ]]; then
        x86_guest 72-cpus linux-image-6.12-cloud-amd64 72 '^(bind\.|command\.(run|set)\.)' &
        guests+=($!)
    fi
    for guest in "${guests[@]}"; do
        wait "$guest" || record failed "(a guest did not run to its end)"
    done
    [[ -n $only ]] || grep -qx 'passed 72-cpus/bind.cpu_above_63_binds' "$results" ||
        die "no CPU above 63 was bound"
}

leg freebsd-model "src/freebsd runs against a model, not a FreeBSD kernel"
leg_freebsd_model() {
    build freebsd-model strict -DFABOSD_OS=freebsd
    run_suite freebsd-model
    check "planted mistakes are caught" tests/freebsd-model/mutants "$out/freebsd-model"
}

leg arm64-guest "runs on Linux 6.12 for arm64 with 16 KiB pages"
leg_arm64_guest() {
    need_debian cpio qemu-system-arm
    build_debian_cross arm64 arm64 aarch64-linux-gnu
    arm64_guest arm64-16k linux-image-6.12-arm64-16k
    grep -q ', 16 KiB pages$' "$out/guest-arm64-16k/console" || die "the pages are not of 16 KiB"
}

leg freebsd-cross "only linked (x86-64, arm64), and clang-tidy"
leg_freebsd_cross() {
    build_with_zig x86_64-freebsd.14.3
    build_with_zig aarch64-freebsd.14.3
    need_debian clang-tidy
    check clang-tidy tidy_for_freebsd "$out/x86_64-freebsd.14.3-topo"
}

# clang-tidy cannot read zig's command lines, so they become clang's, with zig's FreeBSD headers.
tidy_for_freebsd() {
    local database=$1/tidy headers=$cache/zig/lib/zig/libc/include
    local clang="clang --target=x86_64-unknown-freebsd14 -D__FreeBSD_version=1403000 -nostdlibinc"
    clang+=" -isystem '$headers/x86_64-freebsd-none' -isystem '$headers/generic-freebsd'"
    mkdir -p "$database"
    jq --arg clang "$clang" 'map(select(.file | test("/src/(freebsd|unix)/[^/]*$"))
        | .command |= sub(".* cc -target [^ ]+"; $clang))' \
        "$1/compile_commands.json" >"$database/compile_commands.json" &&
        jq -r '.[].file' "$database/compile_commands.json" |
        quietly xargs -d '\n' -n 1 -P "$jobs" clang-tidy --quiet -p "$database"
}

leg macos-cross "only linked (arm64, the plain POSIX layer)"
leg_macos_cross() {
    build_with_zig aarch64-macos
}

leg netbsd-cross "only linked (x86-64, the plain POSIX layer)"
leg_netbsd_cross() {
    build_with_zig x86_64-netbsd
}

leg workflow "the GitHub workflow is only linted, not run"
leg_workflow() {
    need_conda actionlint 1.7
    check actionlint actionlint .github/workflows/*.yml
}
