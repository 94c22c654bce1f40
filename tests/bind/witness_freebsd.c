#include "bind/common.h"

#include <sys/param.h>

#include <sys/cpuset.h>

void check_kernel_says(const char *list)
{
    const struct fabosd_cpuset expected = cpus_of(list);
    cpuset_t mask;
    CHECK_OK(cpuset_getaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof mask, &mask));
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        CHECK_EQ(CPU_ISSET(cpu, &mask), fabosd_cpuset_has(&expected, (int)cpu));
}
