/* The seam for NUMA policies, under the rules of core/sys.h. The OS also supplies
 * fabosd_mem_nodes_allowed() and the fabosd_mem_locate*() calls. */
#ifndef FABOSD_NUMA_SYS_H
#define FABOSD_NUMA_SYS_H

#include <fabosd.h>

/* The machine's nodes, and those of them that have memory. */
int fabosd__numa_nodes(struct fabosd_cpuset *existing, struct fabosd_cpuset *with_memory);

/* These two take nodes below FABOSD_MEM_NODE_MAX. Faced with some that are not allowed, they may
 * drop them silently or refuse with -ENXIO. -ENOTSUP if the OS cannot do this mode here. */

int fabosd__numa_set_thread(enum fabosd_mem_mode mode, const struct fabosd_cpuset *nodes);

/* For a range as core/pages/policy.h describes it. The thread's policy is the same afterwards. */
int fabosd__numa_set_range(enum fabosd_mem_mode mode, const struct fabosd_cpuset *nodes, void *addr,
                           size_t size, enum fabosd_backing backing);

#endif
