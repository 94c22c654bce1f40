# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables

leg macos-model "the code for macOS runs against a model, not on macOS"
leg_macos_model() {
    # The topology library and the command have no code for macOS, and stay out to save time.
    may_lack=hwloc optimise=-O0 build macos-model macos-model
    # Other legs run the long loops in full.
    FABOSD_TEST_SLOWDOWN=10 run_suite macos-model
}
