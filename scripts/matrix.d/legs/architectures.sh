# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables

leg i386 "runs on this kernel as 32-bit code"
leg_i386() {
    build_debian_cross i386 i386 i686-linux-gnu
    run_suite i386
}

leg s390x "runs big-endian under qemu-user" extra
leg_s390x() {
    need_debian qemu-user
    build_debian_cross s390x s390x s390x-linux-gnu -DCROSS_QEMU=qemu-s390x
    FABOSD_TEST_SLOWDOWN=10 run_suite s390x
}
