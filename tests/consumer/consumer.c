#include <fabosd.h>

#include <stdio.h>

int main(void)
{
    struct fabosd_cpuset cpus;
    struct fabosd_shm *shm = NULL;
    if (fabosd_cpuset_parse(&cpus, "0-7:2,12", NULL) != 0 || fabosd_cpuset_count(&cpus) != 5 ||
        fabosd_shm_create(&shm, NULL, 100, NULL) != 0 || fabosd_shm_size(shm) != 100)
        return 1;
    fabosd_shm_close(shm);
    printf("C99 on the %s layer: ok\n", fabosd_os_name());
    return 0;
}
