# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables
# The checks that are scripts of their own. Each counts as one test.

leg lint "clang-format, clang-tidy and shellcheck" idle
leg_lint() {
    check scripts/lint scripts/lint
}

leg consumers "scripts/demo in a clone; packages and their users" idle
leg_consumers() {
    check scripts/consumers scripts/consumers ${all:+--all}
}

leg fuzz "each fuzzer tries the same few inputs"
leg_fuzz() {
    check scripts/fuzz scripts/fuzz
}

leg bench "benchmarks run; bytes and calls meet their targets"
leg_bench() {
    check scripts/bench scripts/bench --quick

    # This is the only release build with tests, and its inlining makes the largest frames.
    quietly cmake --build build/bench --parallel "$jobs" --target fabosd fabosd-ofi fabosd-topo
    check "stack bounds" ctest --test-dir build/bench --no-tests=error --output-on-failure -R '^stack\.'
}

leg workflow "the GitHub workflow is only linted, not run" idle
leg_workflow() {
    need_conda actionlint 1.7
    check actionlint actionlint .github/workflows/*.yml
}
