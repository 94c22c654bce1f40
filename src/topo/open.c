/* Opening and closing a topology. */
#include "topo/adapter.h"

#include <stdlib.h>

static int fill(struct fabosd_topo *topo, const char *source, struct fabosd_error *err)
{
    hwloc_topology_t hwloc;
    bool devices = source != NULL; /* a file may be a pipe, so it is read only once */
    int rc = fabosd__hwloc_load(&hwloc, source, devices, err);
    if (rc == 0 && !devices && fabosd__indexes_need_devices(hwloc)) {
        hwloc_topology_destroy(hwloc);
        devices = true;
        rc = fabosd__hwloc_load(&hwloc, source, devices, err);
    }
    if (rc != 0)
        return rc;

    topo->is_this_machine = source == NULL;
    rc = fabosd__snapshot(topo, hwloc, err);
    if (rc == 0 && devices)
        rc = fabosd__snapshot_devices(topo, hwloc, err);
    hwloc_topology_destroy(hwloc);
    return rc;
}

int fabosd_topo_open(struct fabosd_topo **out, const char *source, struct fabosd_error *err)
{
    struct fabosd_topo *topo = calloc(1, sizeof *topo);
    if (topo == NULL)
        return FABOSD__NO_MEMORY(err);
    const int rc = fill(topo, source, err);
    if (rc == 0)
        *out = topo;
    else
        fabosd_topo_close(topo);
    return rc;
}

void fabosd_topo_close(struct fabosd_topo *topo)
{
    if (topo == NULL)
        return;
    for (size_t i = 0; i < FABOSD__COUNT(topo->levels); i++)
        free(topo->levels[i].objects);
    free(topo->distances);
    fabosd__devices_free(topo->devices);
    free(topo);
}
