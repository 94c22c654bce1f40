# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables

leg musl "runs on this kernel with musl; hwloc users only compile"
leg_musl() {
    need_debian musl-tools
    build_without_packages musl --toolchain "$root/cmake/toolchains/musl.cmake"
    run_suite musl
}
