# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables

leg generic "the plain POSIX layer runs on this kernel"
leg_generic() {
    build generic generic
    run_suite generic
}
