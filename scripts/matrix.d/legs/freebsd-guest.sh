# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables
# The suite on a FreeBSD kernel, under QEMU's software emulation and without a network.
# FABOSD_FREEBSD_ROOT names a folder into which kernel.txz and base.txz for amd64 were unpacked.
# One guest runs the tests as root, and another as a user.
# Each has two sockets of two cores with two threads each, which are memory domains 0 and 1.

# libraries_for_freebsd SOURCES CHECKSUM CMAKE_OPTION...: CUnit, Jansson and hwloc.
libraries_for_freebsd() {
    local sources=$1 prefix=$PWD target
    static_libraries "$@"
    target=x86_64-unknown-freebsd$(($(freebsd_version) / 100000))
    mkdir build
    quietly env -C build "$sources/hwloc/configure" --host="$target" --prefix="$prefix" \
        CC="clang --target=$target --sysroot=$freebsd" CFLAGS='-O1 -w' LD=ld.lld \
        LDFLAGS=-Wc,-fuse-ld=lld PKG_CONFIG=false --disable-{io,libxml2,cairo,readme}
    quietly make -C build/include install
    quietly make -C build/hwloc -j "$jobs" install
    rm -r build
}

freebsd_version() {
    awk '$1 == "#define" && $2 == "__FreeBSD_version" { print $3 }' \
        "$freebsd/usr/include/sys/param.h"
}

# pack_freebsd NAME USER_ID: makes a CD that boots, and that is also the root file system.
# Sources and programs keep their paths, so that CTest's command lines hold inside.
pack_freebsd() {
    local work=$out/guest-$1 tree=$out/guest-$1/tree build=$out/freebsd-guest
    rm -rf "$work"
    mkdir -p "$tree"/{dev,tmp,usr/lib} "$tree$root"
    (cd "$freebsd" && tar -c boot/{cdboot,loader_simp,kernel/kernel} bin lib libexec usr/bin \
        usr/lib/*.so*) | tar -x -C "$tree"
    mv "$tree"/boot/{loader_simp,loader}
    cp "$parts/freebsd/loader.rc" "$tree/boot"
    cp -P "$libraries"/lib/libhwloc.so.* "$tree/usr/lib"
    cp "$parts/freebsd/run-tests" "$build"/tests/freebsd/guest-{init,run} "$tree"
    echo "$2" >"$tree/user-id"
    tar -c --exclude=CMakeFiles --exclude=Testing --exclude='*.a' --exclude='*ninja*' \
        docs examples tests "${build#"$root"/}" | tar -x -C "$tree$root"

    ctest --test-dir "$build" --show-only=json-v1 --label-exclude '^host$' -R "${only:-.}" \
        >"$work/tests.json"
    jq -r -f "$parts/guest/test-list.jq" "$work/tests.json" >"$tree/test-list"
    # With -r, every user can read everything, whatever the modes in the checkout.
    quietly xorrisofs -r -b boot/cdboot -no-emul-boot -o "$work/cd" "$tree"
    rm -rf "$tree"
}

# boot_freebsd NAME: the BIOS reads the CD from a drive, and the kernel reads it as a virtio disk.
boot_freebsd() {
    local name=$1 work=$out/guest-$1
    say "booting $name"
    env -C "$work" timeout --foreground 3600 qemu-system-x86_64 -machine q35 -cpu Nehalem \
        -accel tcg,thread=single -nodefaults -display none -no-reboot -serial stdio \
        -smp 8,sockets=2,cores=2,threads=2 -m 2G \
        -object memory-backend-ram,id=m0,size=1G -numa node,nodeid=0,memdev=m0 \
        -object memory-backend-ram,id=m1,size=1G -numa node,nodeid=1,memdev=m1 \
        -numa cpu,node-id=0,socket-id=0 -numa cpu,node-id=1,socket-id=1 \
        -numa dist,src=0,dst=1,val=21 \
        -cdrom cd -boot d -drive file=cd,format=raw,if=virtio,readonly=on </dev/null |
        sed -u 's/\r//g' | tee "$work/console" |
        sed -u "1,/^Trying to mount root/d; /^RESULT /d; s/^/$name: /"
    rm "$work/cd"
    grep -aq '^RESULT ' "$work/console" || die "$name ran no test; see $work/console"
    record_guest "$name"
}

leg freebsd-guest "runs on the FreeBSD kernel in FABOSD_FREEBSD_ROOT"
leg_freebsd_guest() {
    local freebsd=${FABOSD_FREEBSD_ROOT-} file sources libraries first
    [[ -n $freebsd ]] || not_run "FABOSD_FREEBSD_ROOT names no FreeBSD kernel and base system"
    [[ $freebsd == /* ]] || freebsd=$started_in/$freebsd
    for file in boot/{kernel/kernel,loader_simp} bin/sh usr/include/sys/param.h; do
        [[ -f $freebsd/$file ]] ||
            die "FABOSD_FREEBSD_ROOT lacks $file: unpack kernel.txz and base.txz in $freebsd"
    done
    freebsd=$(realpath "$freebsd")
    local options=(--toolchain "$root/cmake/toolchains/freebsd.cmake" -DCMAKE_SYSROOT="$freebsd")

    need_build_tools
    need_debian bzip2 clang lld make qemu-system-x86 xorriso
    sources=$(cached sources unpack_sources cunit hwloc jansson)
    libraries=$(cached libraries-freebsd-guest libraries_for_freebsd "$sources" \
        "$(freebsd_version) $(cksum <"$parts/libraries/CMakeLists.txt")" "${options[@]}")
    build freebsd-guest strict "${options[@]}" -DCMAKE_FIND_ROOT_PATH="$libraries"

    pack_freebsd freebsd-root 0
    pack_freebsd freebsd-user 1001
    boot_freebsd freebsd-root &
    first=$!
    boot_freebsd freebsd-user &
    wait $! || record failed "(freebsd-user did not run to its end)"
    wait "$first" || record failed "(freebsd-root did not run to its end)"
    grep '^skipped ' "$results" | sort || true
}
