# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables

leg numa-guest "runs on Linux 6.12: 3 nodes, 8 and 72 CPUs"
leg_numa_guest() {
    need_debian cpio qemu-system-x86
    build_gcc
    x86_guest linux-6.12 linux-image-6.12-cloud-amd64 8 "${only:-.}"
    [[ -z $only ]] || return 0
    x86_guest 72-cpus linux-image-6.12-cloud-amd64 72 '^(bind\.|command\.(run|set)\.)'
    grep -qx 'passed 72-cpus/bind.cpu_above_63_binds' "$results" || die "no CPU above 63 was bound"
}

leg linux-5.10-guest "runs on Linux 5.10: 3 nodes, 8 CPUs, NUMA balancing"
leg_linux_5_10_guest() {
    need_debian cpio qemu-system-x86
    build_gcc
    numa_balancing=enable x86_guest linux-5.10 linux-image-cloud-amd64@bullseye 8 "${only:-.}"
    grep -q '^Linux 5[.]10[.].* NUMA balancing 1,' "$out/guest-linux-5.10/console" ||
        die "the guest is not Linux 5.10 with NUMA balancing"
}

leg linux-6.1-guest "runs on Linux 6.1: 3 nodes, 8 CPUs, NUMA balancing" extra
leg_linux_6_1_guest() {
    need_debian cpio qemu-system-x86
    build_gcc
    numa_balancing=enable x86_guest linux-6.1 linux-image-cloud-amd64 8 "${only:-.}"
}

leg arm64-guest "runs on Linux 6.12 for arm64 with 16 KiB pages" extra
leg_arm64_guest() {
    need_debian cpio qemu-system-arm
    build_debian_cross arm64 arm64 aarch64-linux-gnu
    arm64_guest arm64-16k linux-image-6.12-arm64-16k
    grep -q ', 16 KiB pages$' "$out/guest-arm64-16k/console" || die "the pages are not of 16 KiB"
}
