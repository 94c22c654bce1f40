/* Facts about this machine from sysfs. */
#include "topo/facts.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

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

/* A kernel that has never allocated a mask prints it as "(null)". */
int fabosd__isolated_cpus(struct fabosd_cpuset *out)
{
    static const char dir[] = "/sys/devices/system/cpu";
    const int rc = fabosd_file_read_cpuset(out, dir, "isolated");
    char text[32];
    if (rc != -EINVAL || fabosd_file_read(dir, "isolated", text, sizeof text) < 0 ||
        strstr(text, "(null)") == NULL)
        return rc;
    *out = (struct fabosd_cpuset){0};
    return 0;
}
