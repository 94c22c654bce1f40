/* Which nodes memory may come from, and which it has come from. */
#include "topo/numa_sys.h"

int fabosd_mem_nodes_allowed(struct fabosd_cpuset *out)
{
    return fabosd__numa_allowed(out);
}

int fabosd_mem_locate(struct fabosd_mem_usage *out, const void *addr, size_t size)
{
    return fabosd__numa_locate(out, addr, size);
}

int fabosd_mem_locate_process(struct fabosd_mem_usage *out, pid_t pid)
{
    return fabosd__numa_locate_process(out, pid);
}
