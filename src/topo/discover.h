/* The seam of feature "topology-cpusets", under the rules of core/base/sys.h. */
#ifndef FABOSD_TOPO_DISCOVER_H
#define FABOSD_TOPO_DISCOVER_H

#include <hwloc.h>

/* Loads this machine into a topology that is set up to include what is disallowed. Afterwards its
 * allowed sets are those of the caller's cpuset, and the process is confined as it was before. */
int fabosd__hwloc_discover(hwloc_topology_t hwloc);

#endif
