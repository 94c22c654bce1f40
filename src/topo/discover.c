/* For an OS on which hwloc reads the limits of a job by itself, or which has none. */
#include "topo/discover.h"

#include "core/base/util.h"

int fabosd__hwloc_discover(hwloc_topology_t hwloc)
{
    return fabosd__check(hwloc_topology_load(hwloc));
}
