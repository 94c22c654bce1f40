/* Seeing where pages are. Each OS has a file locate_<os>.c for the first three functions. */
#ifndef TEST_NUMA_PLACEMENT_H
#define TEST_NUMA_PLACEMENT_H

#include "numa/common.h"

void skip_unless_pages_can_be_located(void);

/* As fabosd_mem_locate(), which must succeed. */
void locate(struct fabosd_mem_usage *out, const void *addr, size_t size);

/* The node of a page by another way than the library's. It faults the page in for reading. */
int kernel_node_of(void *addr);

/* Checks that a range has just so many bytes resident, all on one node. */
static inline void check_resident(const void *addr, size_t size, int node, size_t bytes)
{
    struct fabosd_mem_usage usage;
    locate(&usage, addr, size);
    CHECK_EQ(usage.bytes[node], bytes);
    CHECK_EQ(fabosd_cpuset_count(&usage.nodes), bytes > 0);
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
