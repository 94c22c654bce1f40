# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables

leg gcc "scripts/test, with all its tools and -Werror"
leg_gcc() {
    build_gcc
    FABOSD_TEST_BUILD=$out/gcc record_ctest "$out/gcc" scripts/test
}
