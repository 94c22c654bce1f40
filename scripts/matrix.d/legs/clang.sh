# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables

# The checkout may be closed to other users, so this leg builds a copy.
leg unprivileged "runs without root, built by clang, unoptimised"
leg_unprivileged() {
    local as_user=()
    need_debian clang
    copy=$(mktemp -d /tmp/fabosd-matrix.XXXXXX)
    trap 'rm -rf "$copy"' EXIT
    tar -c --exclude=./build --exclude=./.git . | tar -x -C "$copy"
    cd "$copy" || exit
    out=$copy build build strict -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug \
        -DCMAKE_C_FLAGS_DEBUG=-O0
    if ((EUID == 0)); then
        chown -R nobody "$copy"
        as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups --reset-env)
    fi
    out=$copy run_suite build "${as_user[@]}"
}

leg clang "runs on this kernel, optimised by clang" extra
leg_clang() {
    need_debian clang
    build clang strict -DCMAKE_C_COMPILER=clang
    run_suite clang
}
