#include "linux/numa_calls.h"

#include <sys/syscall.h>
#include <unistd.h>

long fabosd__get_mempolicy(int *mode, unsigned long *mask, unsigned long maxnode, void *addr,
                           unsigned flags)
{
    return syscall(SYS_get_mempolicy, mode, mask, maxnode, addr, (unsigned long)flags);
}

long fabosd__set_mempolicy(int mode, const unsigned long *mask, unsigned long maxnode)
{
    return syscall(SYS_set_mempolicy, (long)mode, mask, maxnode);
}

long fabosd__mbind(void *addr, unsigned long size, int mode, const unsigned long *mask,
                   unsigned long maxnode, unsigned flags)
{
    return syscall(SYS_mbind, addr, size, (long)mode, mask, maxnode, (unsigned long)flags);
}

long fabosd__move_pages(int pid, unsigned long count, void **pages, const int *nodes, int *status,
                        int flags)
{
    return syscall(SYS_move_pages, (long)pid, count, pages, nodes, status, (long)flags);
}
