/* Which CPUs the machine has online, and where the calling thread runs. */
#include "core/bind/sys.h"

int fabosd_cpus_online(struct fabosd_cpuset *out)
{
    return fabosd__online_cpus(out);
}

pid_t fabosd_current_tid(void)
{
    return fabosd__own_tid();
}

int fabosd_current_cpu(void)
{
    return fabosd__own_cpu();
}

int fabosd_current_node(void)
{
    return fabosd__own_node();
}
