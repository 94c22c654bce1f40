/* The seam of feature "topology-facts", under the rules of core/base/sys.h: what an OS knows about
 * this machine better than hwloc. Where a call fails, the library keeps what hwloc says. */
#ifndef FABOSD_TOPO_FACTS_H
#define FABOSD_TOPO_FACTS_H

#include <fabosd.h>

/* Finds a node's own CPUs. For a node without any, hwloc would give those of a neighbour. */
int fabosd__node_cpus(struct fabosd_cpuset *out, int node);

/* Finds the node of a PCI function, whose `address` looks like "0000:81:00.0". If the firmware does
 * not say, `*out` is negative. */
int fabosd__pci_node(int64_t *out, const char *address);

/* Finds the CPUs that the scheduler leaves alone. */
int fabosd__isolated_cpus(struct fabosd_cpuset *out);

#endif
