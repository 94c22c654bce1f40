# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables

leg freebsd-model "src/freebsd runs against a model, not a FreeBSD kernel"
leg_freebsd_model() {
    build freebsd-model strict -DFABOSD_OS=freebsd
    run_suite freebsd-model
    check "planted mistakes are caught" tests/freebsd-model/mutants "$out/freebsd-model"
}
