/* For an OS that cannot bind threads. */
#include "core/sys.h"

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

int fabosd__thread_ids(pid_t **out, pid_t pid)
{
    (void)out;
    (void)pid;
    return -ENOSYS;
}

int fabosd_cpus_online(struct fabosd_cpuset *out)
{
    (void)out;
    return -ENOSYS;
}

pid_t fabosd_current_tid(void)
{
    return -ENOSYS;
}

int fabosd_current_cpu(void)
{
    return -ENOSYS;
}

int fabosd_current_node(void)
{
    return -ENOSYS;
}
