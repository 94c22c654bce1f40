/* Cross-memory attach, and what forbids it. */
#include "core/peer/sys.h"
#include "linux/linux.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static ssize_t transfer(pid_t pid, struct fabosd__pieces local, struct fabosd__pieces remote,
                        bool writing)
{
    ssize_t length;
    do {
        length = (writing ? process_vm_writev : process_vm_readv)(pid, local.first, local.count,
                                                                  remote.first, remote.count, 0);
    } while (length < 0 && errno == EINTR);
    return length < 0 ? fabosd__errno() : length;
}

ssize_t fabosd__process_copy(pid_t pid, struct fabosd__pieces local, struct fabosd__pieces remote,
                             bool writing)
{
    const ssize_t length = transfer(pid, local, remote, writing);
    return length != 0 ? length : -EFAULT;
}

/* Transfers up to one byte at address 0. */
static int try_transfer(pid_t pid, size_t size, bool writing)
{
    char byte = 0;
    const struct iovec here = {&byte, size};
    const struct iovec there = {NULL, size};
    return (int)transfer(pid, (struct fabosd__pieces){&here, 1}, (struct fabosd__pieces){&there, 1},
                         writing);
}

static bool is_another_users(pid_t pid)
{
    char dir[32];
    struct stat status;
    (void)snprintf(dir, sizeof dir, "/proc/%d", pid);
    if (stat(dir, &status) == 0)
        return status.st_uid != getuid() || status.st_gid != getgid();
    return kill(pid, 0) != 0 && errno == EPERM;
}

/* This link takes the same credentials as a copy, but Yama does not guard it. */
static bool credentials_suffice(pid_t pid)
{
    char path[32];
    char byte;
    (void)snprintf(path, sizeof path, "/proc/%d/exe", pid);
    return readlink(path, &byte, 1) >= 0 || (errno != EACCES && !is_another_users(pid));
}

static const char *obstacle(pid_t pid)
{
    if (!credentials_suffice(pid))
        return is_another_users(pid)
                   ? "it belongs to another user or group, and this process lacks CAP_SYS_PTRACE"
                   : "it is not dumpable, or has privileges that this process lacks";
    int64_t scope = 0;
    (void)fabosd_file_read_int(&scope, "/proc/sys/kernel/yama", "ptrace_scope");
    switch (scope) {
    case 0:
        return "a security module such as SELinux or AppArmor seems to forbid it";
    case 1:
        return "Yama admits only its ancestors, and whom it names with prctl(PR_SET_PTRACER) "
               "(kernel.yama.ptrace_scope is 1)";
    case 2:
        return "Yama demands CAP_SYS_PTRACE (kernel.yama.ptrace_scope is 2)";
    default:
        return "Yama forbids it until the next boot (kernel.yama.ptrace_scope is 3)";
    }
}

int fabosd__process_probe(pid_t pid, const char **why)
{
    /* An empty transfer returns before the kernel looks at the process. */
    int rc = try_transfer(pid, 0, false);
    if (rc == 0)
        rc = try_transfer(pid, 0, true);
    if (rc != 0) {
        *why = rc == -ENOSYS ? "the kernel or emulator lacks process_vm_readv and "
                               "process_vm_writev, or a seccomp filter hides them"
                             : "a seccomp filter, such as a container's, forbids "
                               "process_vm_readv or process_vm_writev";
        return rc;
    }
    /* Permission is checked before the address, and is the same for both directions. */
    rc = try_transfer(pid, 1, false);
    if (rc == -EPERM)
        *why = obstacle(pid);
    return rc >= 0 || rc == -EFAULT ? 0 : rc;
}
