/* For an OS that cannot bind threads. */
#include "core/bind/sys.h"

#include <errno.h>

int fabosd__affinity_get(struct fabosd_cpuset *out, pid_t tid)
{
    (void)out;
    (void)tid;
    return -ENOSYS;
}

int fabosd__affinity_set(pid_t tid, const struct fabosd_cpuset *cpus)
{
    (void)tid;
    (void)cpus;
    return -ENOSYS;
}

int fabosd__affinity_limit(struct fabosd_cpuset *out, pid_t tid)
{
    (void)out;
    (void)tid;
    return -ENOSYS;
}

int fabosd__online_cpus(struct fabosd_cpuset *out)
{
    (void)out;
    return -ENOSYS;
}

int fabosd__own_cpu(void)
{
    return -ENOSYS;
}

int fabosd__own_node(void)
{
    return -ENOSYS;
}
