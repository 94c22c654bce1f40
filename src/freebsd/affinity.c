/* Thread affinity through cpuset(2). */
#include "core/base/util.h"
#include "core/bind/sys.h"

#include <sys/param.h>

#include <sched.h>
#include <sys/cpuset.h>

static id_t id_of(pid_t tid)
{
    return tid != 0 ? tid : -1;
}

/* Older kernels refuse any size but that of their own cpuset_t. */
static int get(struct fabosd_cpuset *out, cpulevel_t level, cpuwhich_t which, id_t id)
{
    cpuset_t mask;
    CPU_ZERO(&mask);
    if (cpuset_getaffinity(level, which, id, sizeof mask, &mask) != 0)
        return fabosd__errno();
    *out = (struct fabosd_cpuset){0};
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &mask))
            (void)fabosd_cpuset_add(out, (int)cpu);
    }
    return 0;
}

int fabosd__affinity_get(struct fabosd_cpuset *out, pid_t tid)
{
    return get(out, CPU_LEVEL_WHICH, CPU_WHICH_TID, id_of(tid));
}

int fabosd__affinity_limit(struct fabosd_cpuset *out, pid_t tid)
{
    return get(out, CPU_LEVEL_CPUSET, CPU_WHICH_TID, id_of(tid));
}

int fabosd__affinity_set(pid_t tid, const struct fabosd_cpuset *cpus)
{
    if (fabosd_cpuset_last(cpus) >= CPU_SETSIZE)
        return -ENXIO;
    cpuset_t mask;
    CPU_ZERO(&mask);
    for (int cpu = fabosd_cpuset_next(cpus, -1); cpu >= 0; cpu = fabosd_cpuset_next(cpus, cpu))
        CPU_SET((size_t)cpu, &mask);
    if (cpuset_setaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, id_of(tid), sizeof mask, &mask) != 0)
        return errno == EINVAL || errno == EDEADLK ? -ENXIO : fabosd__errno();
    return 0;
}

int fabosd__online_cpus(struct fabosd_cpuset *out)
{
    return get(out, CPU_LEVEL_ROOT, CPU_WHICH_PID, -1);
}

int fabosd__own_cpu(void)
{
    return fabosd__check(sched_getcpu());
}

/* The kernel tells the CPUs of a domain, but not the domain of a CPU. */
int fabosd__own_node(void)
{
    const int cpu = fabosd__own_cpu();
    int rc = cpu < 0 ? cpu : 0;
    for (int domain = 0; domain < MAXMEMDOM && rc == 0; domain++) {
        struct fabosd_cpuset cpus;
        rc = get(&cpus, CPU_LEVEL_WHICH, CPU_WHICH_DOMAIN, domain);
        if (rc == 0 && fabosd_cpuset_has(&cpus, cpu))
            return domain;
    }
    return rc != 0 ? rc : -ENOENT;
}
