# shellcheck shell=sh disable=SC2034
# What the scripts share. Sourced by a script that lies one folder below the project's root.

root=$(cd "$(dirname "$0")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/fabosd
jobs=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN 2>/dev/null || echo 2)

say() {
    printf '== %s\n' "$*"
}

die() {
    printf '%s: %s\n' "$(basename "$0")" "$*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "this needs root, and there is no sudo: $*"
    fi
}

# lacking CHECK PACKAGE...: prints the packages for which the command CHECK fails.
lacking() {
    check=$1
    shift
    for package; do
        "$check" "$package" >/dev/null 2>&1 || printf ' %s' "$package"
    done
}

debian_has() {
    dpkg-query -W -f '${Status}\n' "$1" | grep -q 'ok installed'
}

freebsd_has() {
    pkg -N && pkg info -e "$1"
}

homebrew_has() {
    brew list --versions "$1"
}

# The need_* functions install those of the packages that are missing, and say so first.
need_debian() {
    command -v apt-get >/dev/null || die "this needs Debian's packages: $*"
    missing=$(lacking debian_has "$@")
    [ -n "$missing" ] || return 0
    say "installing with apt-get:$missing"
    # Scripts that run side by side take turns, as `apt-get update` would not wait for its lock.
    as_root flock /var/lib/apt apt-get -qq update
    # shellcheck disable=SC2086 # a list of names
    as_root env DEBIAN_FRONTEND=noninteractive flock /var/lib/apt apt-get -qq \
        -o DPkg::Lock::Timeout=300 install -y --no-install-recommends $missing >/dev/null
}

need_freebsd() {
    missing=$(lacking freebsd_has "$@")
    [ -n "$missing" ] || return 0
    say "installing with pkg:$missing"
    # shellcheck disable=SC2086 # a list of names
    as_root env ASSUME_ALWAYS_YES=yes pkg install $missing
}

need_homebrew() {
    missing=$(lacking homebrew_has "$@")
    [ -n "$missing" ] || return 0
    say "installing with brew:$missing"
    # shellcheck disable=SC2086 # a list of names
    brew install $missing
}

# need DEBIAN FREEBSD HOMEBREW: three lists of packages, of which this system's is installed.
# shellcheck disable=SC2086 # lists of names
need() {
    if command -v apt-get >/dev/null; then
        need_debian $1
    elif [ "$(uname)" = FreeBSD ]; then
        need_freebsd $2
    elif command -v brew >/dev/null; then
        need_homebrew $3
    else
        say "no known package manager; assuming the equivalents of: $1"
    fi
}

need_to_build() {
    need "gcc libc6-dev make cmake libhwloc-dev libjansson-dev scdoc" \
        "cmake-core hwloc2 jansson scdoc" "cmake hwloc jansson scdoc"
}

need_to_test() {
    need_to_build
    need "jq libcunit1-dev libnuma-dev ninja-build" "cunit ninja" "cunit ninja"
}

# The peers and tools without which some of the tests labelled "host" skip.
need_for_every_test() {
    need_to_test
    need "g++ hwloc-nox iproute2 libfabric-bin libfabric-dev libhwloc-plugins man-db mandoc mpich
        nftables openmpi-bin" "" ""
}
