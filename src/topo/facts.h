/* The seam of feature "topology-facts", under the rules of core/base/sys.h: what an OS knows about
 * this machine better than hwloc. Where a call fails, the library keeps what hwloc says. */
#ifndef FABOSD_TOPO_FACTS_H
#define FABOSD_TOPO_FACTS_H

#include <fabosd.h>

/* A node's own CPUs. hwloc lends a node that has none those of its neighbour. */
int fabosd__node_cpus(struct fabosd_cpuset *out, int node);

/* The node of the PCI function at "0000:81:00.0"; negative if the firmware does not say. */
int fabosd__pci_node(int64_t *out, const char *address);

/* The CPUs that the scheduler leaves alone. */
int fabosd__isolated_cpus(struct fabosd_cpuset *out);

#endif
