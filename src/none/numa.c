/* For an OS that tells nothing of NUMA nodes. */
#include "topo/numa_sys.h"

#include <errno.h>

int fabosd__numa_allowed(struct fabosd_cpuset *out)
{
    (void)out;
    return -ENOSYS;
}

int fabosd__numa_nodes(struct fabosd_cpuset *existing, struct fabosd_cpuset *with_memory)
{
    (void)existing;
    (void)with_memory;
    return -ENOSYS;
}

int fabosd__numa_set_thread(enum fabosd_mem_mode mode, const struct fabosd_cpuset *nodes)
{
    (void)mode;
    (void)nodes;
    return -ENOSYS;
}

int fabosd__numa_set_range(enum fabosd_mem_mode mode, const struct fabosd_cpuset *nodes, void *addr,
                           size_t size, enum fabosd_backing backing)
{
    (void)mode;
    (void)nodes;
    (void)addr;
    (void)size;
    (void)backing;
    return -ENOSYS;
}
