# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables
# The sanitizers' fixed address ranges collide with the wide randomisation of newer kernels.

leg asan "runs under ASan and UBSan, the host tests too"
leg_asan() {
    need_for_every_test
    optimise='-O1 -g1' build asan asan -DCMAKE_C_COMPILER=gcc
    FABOSD_TEST_SLOWDOWN=2 with_host=yes run_suite asan setarch --addr-no-randomize
}

leg tsan "runs on this kernel under TSan"
leg_tsan() {
    optimise='-O1 -g1' build tsan tsan
    FABOSD_TEST_SLOWDOWN=5 run_suite tsan setarch --addr-no-randomize
}
