# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables
# Running a build's tests on a real kernel, under QEMU's software emulation and without a network.
# Every guest has two sockets, which are nodes 0 and 1, and a node 2 without CPUs.
# Its eth0 is on node 1, and connected to nothing.
# A guest called NAME works in $out/guest-NAME, and its expected skips are those of skips/NAME.

nic_modules=(virtio_ring virtio virtio_pci{_legacy_dev,_modern_dev,} failover net_failover virtio_net)

# pack_guest NAME BUILD ARCH TEST_REGEX LIBRARY...: makes the initial RAM disk.
# Sources and programs keep their paths, so that CTest's command lines hold inside.
pack_guest() {
    local work=$out/guest-$1 build=$out/$2 arch=$3 regex=$4 tree
    shift 4
    tree=$work/tree
    rm -rf "$work"
    mkdir -p "$tree"/{bin,lib} "$tree$root"
    mkdir -p "$build/Testing" # Else another guest's CTest makes it while tar reads the folder.
    ln -s lib "$tree/lib64"
    cp "$(sysroot "$arch")/bin/busybox" "$tree/bin"
    cp -L "$@" "$tree/lib"
    cp -r "$kernel/modules" "$parts"/guest/{init,run-tests} "$tree"
    tar -c --exclude=CMakeFiles --exclude=Testing --exclude='*.a' --exclude='*ninja*' \
        docs examples tests "${build#"$root"/}" | tar -x -C "$tree$root"

    ctest --test-dir "$build" --show-only=json-v1 --label-exclude '^host$' -R "$regex" \
        >"$work/tests.json"
    jq -r -f "$parts/guest/test-list.jq" "$work/tests.json" >"$tree/test-list"
    (cd "$tree" && find . | cpio --create --format=newc --owner=0:0 --quiet) >"$work/initrd"
    rm -r "$tree"
}

# boot_guest NAME CPUS KERNEL_OPTIONS QEMU [QEMU OPTION...]
# With numa_balancing=enable the kernel moves pages by itself, as distributions have it do.
# Results come back on the console, as lines "RESULT UPTIME VERDICT TEST [REASON]".
boot_guest() {
    local name=$1 cpus=$2 options=$3 work=$out/guest-$1
    shift 3
    ((cpus != 8)) || options+=" FABOSD_TEST_DISPOSABLE=1"
    options+=" FABOSD_TEST_SLOWDOWN=50 quiet panic=-1 default_hugepagesz=2M"
    options+=" numa_balancing=${numa_balancing:-disable}"
    # For speed. With fixed addresses, QEMU translates a program once and not for every process.
    options+=" norandmaps nowatchdog mitigations=off cryptomgr.notests init_on_alloc=0"
    say "booting $name"
    # A host thread for each CPU is far slower when they outnumber the cores.
    timeout --foreground 900 "$@" -accel tcg,thread=single -nodefaults -display none \
        -no-reboot -smp "$cpus,sockets=2,cores=$((cpus / 4)),threads=2" -m 2560M \
        -object memory-backend-ram,id=m0,size=1G -numa node,nodeid=0,memdev=m0 \
        -object memory-backend-ram,id=m1,size=1G -numa node,nodeid=1,memdev=m1 \
        -object memory-backend-ram,id=m2,size=512M -numa node,nodeid=2,memdev=m2 \
        -numa cpu,node-id=0,socket-id=0 -numa cpu,node-id=1,socket-id=1 \
        -numa dist,src=0,dst=1,val=21 -numa dist,src=0,dst=2,val=31 -numa dist,src=1,dst=2,val=17 \
        -kernel "$kernel/vmlinuz" -initrd "$work/initrd" -append "$options" -serial stdio \
        </dev/null | sed -u 's/\r//g' | tee "$work/console" | sed -u "/^RESULT /d; s/^/$name: /"
    rm "$work/initrd"
    record_guest "$name"
}

# record_guest NAME: a test without a result has failed.
record_guest() {
    local name=$1 work=$out/guest-$1 test verdict reason
    local -A lines
    while read -r _ _ verdict test reason; do
        lines[$test]="$verdict $test $reason"
    done < <(grep -a '^RESULT ' "$work/console")

    for test in $(jq -r '.tests[].name' "$work/tests.json"); do
        echo "${lines[$test]-failed $test (no result)}"
    done | record_tests "$name" "$name/"
}

# guest_libraries C_LIBRARY_FOLDER OTHERS_FOLDER: libgcc_s is what pthread_exit() loads.
guest_libraries() {
    printf '%s\n' "$1"/{ld-linux-*.so.?,libc.so.6,libm.so.6,libgcc_s.so.1} \
        "$2"/lib{cunit.so.1,hwloc.so.15,jansson.so.4,numa.so.1,udev.so.1}
}

# x86_guest NAME KERNEL_PACKAGE CPUS TEST_REGEX
x86_guest() {
    local name=$1 cpus=$3 kernel libraries host=/usr/lib/x86_64-linux-gnu
    kernel=$(cached "$2" unpack_kernel amd64 "$2" "${nic_modules[@]}")
    mapfile -t libraries < <(guest_libraries "$host" "$host")
    pack_guest "$name" gcc amd64 "$4" "${libraries[@]}"
    boot_guest "$name" "$cpus" "console=ttyS0 no_timer_check" \
        qemu-system-x86_64 -machine q35 -cpu Nehalem \
        -device pxb-pcie,id=bridge,bus=pcie.0,bus_nr=128,numa_node=1 \
        -device pcie-root-port,id=rp0,bus=bridge,chassis=1 -device virtio-net-pci,bus=rp0,romfile=
}

# arm64_guest NAME KERNEL_PACKAGE
arm64_guest() {
    local name=$1 kernel libraries
    kernel=$(cached "$2" unpack_kernel arm64 "$2" "${nic_modules[@]}")
    mapfile -t libraries < <(guest_libraries /usr/aarch64-linux-gnu/lib \
        "$(sysroot arm64)/usr/lib/aarch64-linux-gnu")
    pack_guest "$name" arm64 arm64 "${only:-.}" "${libraries[@]}"
    boot_guest "$name" 8 console=ttyAMA0 qemu-system-aarch64 -machine virt -cpu neoverse-n1 \
        -device virtio-net-pci,romfile=
}
