/* Never run: a test looks at what it links. */
#include <fabosd.h>

int main(void)
{
    struct fabosd_cpuset cpus;
    return fabosd_cpus_bound(&cpus, 0) != 0 || fabosd_bind_process(0, &cpus, 0, NULL) != 0;
}
