/* Putting a test into a cpuset, as cpuset(1) does with -c. */
#ifndef TEST_FREEBSD_CPUSETS_H
#define TEST_FREEBSD_CPUSETS_H

#include "support/test.h"

#include <sys/param.h>

#include <sys/cpuset.h>
#include <unistd.h>

/* Sets the CPUs of the cpuset of a process or a jail. */
static inline void limit_cpus(cpuwhich_t which, id_t id, struct fabosd_cpuset cpus)
{
    cpuset_t mask;
    CPU_ZERO(&mask);
    for (int cpu = fabosd_cpuset_next(&cpus, -1); cpu >= 0; cpu = fabosd_cpuset_next(&cpus, cpu))
        CPU_SET((size_t)cpu, &mask);
    CHECK_OK(cpuset_setaffinity(CPU_LEVEL_CPUSET, which, id, sizeof mask, &mask));
}

/* The process becomes the only member of a new cpuset. */
static inline void enter_cpuset(struct fabosd_cpuset cpus)
{
    cpusetid_t id;
    if (geteuid() != 0)
        test_skip("needs root to change a cpuset");
    CHECK_OK(cpuset(&id));
    limit_cpus(CPU_WHICH_PID, -1, cpus);
}

/* Enters a cpuset of just the current CPU, and returns it. Skips if that is the whole machine. */
static inline struct fabosd_cpuset enter_cpuset_of_one(void)
{
    struct fabosd_cpuset online;
    struct fabosd_cpuset one = {0};
    CHECK_OK(fabosd_cpus_online(&online));
    if (fabosd_cpuset_count(&online) < 2)
        test_skip("needs two CPUs");
    CHECK_OK(fabosd_cpuset_add(&one, fabosd_current_cpu()));
    enter_cpuset(one);
    return one;
}

#endif
