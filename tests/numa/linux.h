/* Views of the Linux kernel, for tests. */
#ifndef TEST_NUMA_LINUX_H
#define TEST_NUMA_LINUX_H

#include "numa/common.h"

#include <numaif.h>

/* Checks that a range has just so many bytes resident, all on one node. */
static inline void check_resident(const void *addr, size_t size, int node, size_t bytes)
{
    struct fabosd_mem_usage usage;
    CHECK_OK(fabosd_mem_locate(&usage, addr, size));
    CHECK_EQ(usage.bytes[node], bytes);
    CHECK_EQ(fabosd_cpuset_count(&usage.nodes), bytes > 0);
}

/* The node of a page by another way than the library's. It faults the page in for reading. */
static inline int kernel_node_of(void *addr)
{
    int node = -1;
    CHECK_OK(get_mempolicy(&node, NULL, 0, addr, MPOL_F_NODE | MPOL_F_ADDR));
    return node;
}

/* Maps populated pages under a policy. */
static inline struct fabosd_pages map_on(enum fabosd_mem_mode mode, const char *nodes, size_t size,
                                         enum fabosd_huge huge)
{
    struct fabosd_mem_policy *policy = policy_of(mode, nodes);
    const struct fabosd_pages_opts opts = {
        .huge = huge, .flags = FABOSD_PAGES_POPULATE, .policy = policy};
    struct fabosd_pages pages;
    CHECK_OK(fabosd_pages_map(&pages, size, &opts));
    CHECK(pages.placed);
    fabosd_mem_policy_close(policy);
    return pages;
}

#endif
