# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables
# Other systems, for which the project is linked but never run.

leg freebsd-cross "only linked (x86-64), and clang-tidy" idle
leg_freebsd_cross() {
    build_with_zig x86_64-freebsd.14.3
    need_debian clang-tidy
    check clang-tidy tidy_for_freebsd "$out/x86_64-freebsd.14.3-topo"
}

# clang-tidy cannot read zig's command lines, so they become clang's, with zig's FreeBSD headers.
tidy_for_freebsd() {
    local database=$1/tidy headers=$cache/zig/lib/zig/libc/include
    local clang="clang --target=x86_64-unknown-freebsd14 -D__FreeBSD_version=1403000 -nostdlibinc"
    clang+=" -isystem '$headers/x86_64-freebsd-none' -isystem '$headers/generic-freebsd'"
    local files='/src/(bsd|freebsd|unix)/[^/]*$|/(guest[a-z_]*|locate_freebsd)[.]c$'
    mkdir -p "$database"
    jq --arg clang "$clang" --arg files "$files" 'map(select(.file | test($files))
        | .command |= sub(".* cc -target [^ ]+"; $clang))' \
        "$1/compile_commands.json" >"$database/compile_commands.json" &&
        jq -r '.[].file' "$database/compile_commands.json" |
        quietly xargs -d '\n' -n 1 -P "$jobs" clang-tidy --quiet -p "$database"
}

leg freebsd-arm64-cross "only linked (arm64)" idle extra
leg_freebsd_arm64_cross() {
    build_with_zig aarch64-freebsd.14.3
}

# A feature check that fails would only leave the feature out, and everything would still link.
has_bsd_features() {
    local file
    for file in kqueue link_speed process_watch; do
        [[ -f $out/$1/src/CMakeFiles/fabosd.dir/bsd/$file.c.o ]] || return
    done
}

leg macos-cross "only linked (arm64, the generic layer with kqueue)" idle
leg_macos_cross() {
    build_with_zig aarch64-macos
    check "the features of src/bsd are found" has_bsd_features aarch64-macos
}

leg netbsd-cross "only linked (x86-64, the generic layer with kqueue)" idle extra
leg_netbsd_cross() {
    build_with_zig x86_64-netbsd
    check "the features of src/bsd are found" has_bsd_features x86_64-netbsd
}
