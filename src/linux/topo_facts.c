/* Facts about this machine from sysfs. */
#include "topo/facts.h"

#include <stdio.h>

int fabosd__node_cpus(struct fabosd_cpuset *out, int node)
{
    char dir[64];
    (void)snprintf(dir, sizeof dir, "/sys/devices/system/node/node%d", node);
    return fabosd_file_read_cpuset(out, dir, "cpulist");
}

int fabosd__pci_node(int64_t *out, const char *address)
{
    char dir[64];
    (void)snprintf(dir, sizeof dir, "/sys/bus/pci/devices/%s", address);
    return fabosd_file_read_int(out, dir, "numa_node");
}

int fabosd__isolated_cpus(struct fabosd_cpuset *out)
{
    return fabosd_file_read_cpuset(out, "/sys/devices/system/cpu", "isolated");
}
