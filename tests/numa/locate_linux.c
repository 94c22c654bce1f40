/* On Linux the library locates pages, and get_mempolicy(2) is the second witness. */
#include "numa/placement.h"

#include <numaif.h>

void skip_unless_pages_can_be_located(void)
{
    if (move_pages(0, 0, NULL, NULL, NULL, 0) != 0)
        test_skip("needs two NUMA nodes with memory, and move_pages");
}

void locate(struct fabosd_mem_usage *out, const void *addr, size_t size)
{
    CHECK_OK(fabosd_mem_locate(out, addr, size));
}

int kernel_node_of(void *addr)
{
    int node = -1;
    CHECK_OK(get_mempolicy(&node, NULL, 0, addr, MPOL_F_NODE | MPOL_F_ADDR));
    return node;
}
