/* For an OS that cannot list shared memory. */
#include "core/shm/sys.h"

#include <errno.h>

int fabosd__shm_names(fabosd__shm_name_visit *visit, void *arg)
{
    (void)visit;
    (void)arg;
    return -ENOSYS;
}

void fabosd__shm_sweep(void)
{
}
