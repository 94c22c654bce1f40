/* For an OS that adds nothing to what hwloc finds. */
#include "topo/facts.h"

#include <errno.h>

int fabosd__node_cpus(struct fabosd_cpuset *out, int node)
{
    (void)out;
    (void)node;
    return -ENOSYS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the seam fixes the signature */
int fabosd__pci_node(int64_t *out, const char *address)
{
    (void)out;
    (void)address;
    return -ENOSYS;
}

int fabosd__isolated_cpus(struct fabosd_cpuset *out)
{
    (void)out;
    return -ENOSYS;
}
