# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables
# Building, always with -Werror, and running CTest. A build called NAME lives in $out/NAME.

need_build_tools() {
    need_to_test
    need_debian pkg-config xz-utils
}

# quietly COMMAND...: shows the output only after a failure.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# configure NAME PRESET [CMAKE OPTION...]
# Compiles with $optimise, and by default without debug information, which takes a fifth of the time.
# The tests' own code is not optimised, which halves their share.
# CMake leaves out what lacks a library. That is an error here, unless $may_lack matches the reason.
configure() {
    local name=$1 preset=$2
    shift 2
    need_build_tools
    cmake --preset "$preset" -B "$out/$name" -G Ninja -DFABOSD_TEST_OPTIONS=-O0 \
        -DCMAKE_C_FLAGS_RELWITHDEBINFO="${optimise:--O2} -DNDEBUG" "$@" >"$out/$name.log"
    if grep 'leaving out' "$out/$name.log" | grep -Ev "${may_lack:-^$}"; then
        die "the $name build is incomplete"
    fi
}

# build NAME PRESET [CMAKE OPTION...]
build() {
    configure "$@"
    ninja -C "$out/$1" -j "$jobs" -k 0 --quiet
}

# build_debian_cross NAME ARCH TRIPLE [CMAKE OPTION...]
build_debian_cross() {
    local name=$1 arch=$2 triple=$3 libraries
    shift 3
    need_debian "gcc-$triple" "libc6-dev-$arch-cross"
    libraries=$(sysroot "$arch")
    build "$name" strict --toolchain "$root/cmake/toolchains/debian-cross.cmake" \
        -DCROSS_TRIPLE="$triple" -DCMAKE_FIND_ROOT_PATH="$libraries" "$@"
}

# static_libraries SOURCES RECIPE_CHECKSUM CMAKE_OPTION...
static_libraries() {
    local sources=$1
    shift 2
    quietly cmake -S "$parts/libraries" -B build -G Ninja -DSOURCES="$sources" \
        -DCMAKE_INSTALL_PREFIX="$PWD" "$@"
    quietly ninja -C build -j "$jobs" install
    rm -r build
}

# headers_only SYSROOT: hwloc's and libnuma's headers, and empty archives for CMake to find.
headers_only() {
    mkdir include lib
    cp -r "$1"/usr/include/{hwloc*,numa*,x86_64-linux-gnu/hwloc} include
    ar rc lib/libhwloc.a
    ar rc lib/libnuma.a
}

# objects NAME: the object files of a configured build.
objects() {
    ninja -C "$out/$1" -t targets all | sed -n 's/\.o: .*/.o/p' | sort
}

# build_without_packages NAME CMAKE_OPTION...
# For a target that Debian has no libraries for. Links all that needs only CUnit and Jansson, and
# compiles the rest.
build_without_packages() {
    local name=$1 sources libraries headers rest
    shift
    need_build_tools
    sources=$(cached sources unpack_sources cunit jansson)
    libraries=$(cached "libraries-$name" static_libraries "$sources" \
        "$(cksum <"$parts/libraries/CMakeLists.txt")" "$@")
    may_lack=hwloc build "$name" strict "$@" -DCMAKE_FIND_ROOT_PATH="$libraries"

    headers=$(sysroot amd64)
    headers=$(cached headers headers_only "$headers")
    configure "$name-topo" strict "$@" -DCMAKE_FIND_ROOT_PATH="$libraries;$headers"
    rest=$(comm -13 <(objects "$name") <(objects "$name-topo"))
    [[ $rest == *src/topo/* && $rest == *tools/fabosd/* ]] ||
        die "the $name build would not compile the topology library and the command"
    xargs ninja -C "$out/$name-topo" -j "$jobs" -k 0 --quiet <<<"$rest"
}

# build_with_zig TARGET
# The result never runs, and clang's warnings do not depend on the optimiser.
build_with_zig() {
    local optimise='-O0 -g0 -fno-sanitize=undefined'
    need_conda zig 0.15.2
    build_without_packages "$1" --toolchain "$root/cmake/toolchains/zig.cmake" -DZIG_TARGET="$1"
    record passed "$1 links"
}

# The build that the leg gcc tests and that the x86-64 guests run. Here the tests are optimised
# too, for the warnings that it brings and for the guests' sake.
build_gcc() {
    need_for_every_test
    build gcc strict -DCMAKE_C_COMPILER=gcc -DFABOSD_TEST_OPTIONS=
}

# run_suite NAME [PREFIX...]: runs a build's tests. Those labelled "host" need $with_host.
run_suite() {
    local folder=$out/$1 labels=(--label-exclude '^host$')
    shift
    [[ -z ${with_host-} ]] || labels=()
    record_ctest "$folder" "$@" ctest --test-dir "$folder" -j "$jobs" "${labels[@]}"
}
