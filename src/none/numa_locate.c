/* For an OS that does not tell where pages are. */
#include "topo/numa_sys.h"

#include <errno.h>

int fabosd__numa_locate(struct fabosd_mem_usage *out, const void *addr, size_t size)
{
    (void)out;
    (void)addr;
    (void)size;
    return -ENOSYS;
}

int fabosd__numa_locate_process(struct fabosd_mem_usage *out, pid_t pid)
{
    (void)out;
    (void)pid;
    return -ENOSYS;
}
