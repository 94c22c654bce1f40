/* as_linux_4_18 PROGRAM [ARGUMENT...]: runs a program under a seccomp filter that refuses what
 * Linux gained after 4.18, with the error that 4.18 gives. A filter sees no memory, so it cannot
 * take newer fields out of a structure or newer files out of /proc and /sys. */
#include "../../src/linux/abi.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define EVERY_BIT UINT32_MAX

/* A call fails if the masked argument lies in the range. */
static const struct rule {
    uint32_t call, argument, mask, first, last, error;
} rules[] = {
    {SYS_madvise, 2, EVERY_BIT, 20, 99, EINVAL},       /* MADV_COLD and later advice */
    {SYS_set_mempolicy, 0, 0x3fff, 5, 0x3fff, EINVAL}, /* MPOL_PREFERRED_MANY and later modes */
    {SYS_mbind, 2, 0x3fff, 5, 0x3fff, EINVAL},
    {SYS_memfd_create, 1, 0x18, 1, 0x18, EINVAL},   /* MFD_NOEXEC_SEAL and MFD_EXEC */
    {SYS_io_submit, 0, 0, 0, 0, EINVAL},            /* for IOCB_CMD_POLL, the only request used */
    {SYS_userfaultfd, 0, 1, 1, 1, EINVAL},          /* UFFD_USER_MODE_ONLY */
    {SYS_ioctl, 1, 0xffff, 0xaa05, 0xaa3e, EINVAL}, /* UFFDIO_MOVE, UFFDIO_WRITEPROTECT and later */
    {SYS_ioctl, 1, EVERY_BIT, _IO(0xaa, 0), _IO(0xaa, 0), ENOTTY}, /* USERFAULTFD_IOC_NEW */
    {SYS_ioctl, 1, 0xffff, 0x6610, 0x6611, ENOTTY}, /* PAGEMAP_SCAN and PROCMAP_QUERY */
};

static struct sock_filter filter[128];
static unsigned short length;

static void emit(uint16_t code, uint32_t operand, uint8_t skip_if_true, uint8_t skip_if_false)
{
    filter[length++] = (struct sock_filter){code, skip_if_true, skip_if_false, operand};
}

static void emit_rule(const struct rule *rule)
{
    const size_t low_half = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0;
    const size_t argument = offsetof(struct seccomp_data, args) + rule->argument * sizeof(uint64_t);
    emit(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, nr), 0, 0);
    emit(BPF_JMP | BPF_JEQ, rule->call, 0, 5);
    emit(BPF_LD | BPF_ABS, (uint32_t)(argument + low_half), 0, 0);
    emit(BPF_ALU | BPF_AND, rule->mask, 0, 0);
    emit(BPF_JMP | BPF_JGE, rule->first, 0, 2);
    emit(BPF_JMP | BPF_JGT, rule->last, 1, 0);
    emit(BPF_RET, SECCOMP_RET_ERRNO | rule->error, 0, 0);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        (void)fputs("usage: as_linux_4_18 PROGRAM [ARGUMENT...]\n", stderr);
        return 2;
    }
    emit(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, nr), 0, 0);
    emit(BPF_JMP | BPF_JGE, FABOSD__NEW_CALL(424), 0, 1);
    emit(BPF_RET, SECCOMP_RET_ERRNO | ENOSYS, 0, 0);
    for (size_t i = 0; i < sizeof rules / sizeof rules[0]; i++)
        emit_rule(&rules[i]);
    emit(BPF_RET, SECCOMP_RET_ALLOW, 0, 0);

    /* Root needs no promise to gain no privileges, which would spoil set-user-ID programs. */
    const struct sock_fprog program = {length, filter};
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0 &&
        (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 ||
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)) {
        (void)puts("SKIP: no seccomp filters");
        return 77;
    }
    (void)execvp(argv[1], &argv[1]);
    perror(argv[1]);
    return 127;
}
