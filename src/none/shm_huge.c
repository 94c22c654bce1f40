/* For an OS whose shared memory has no huge pages. */
#include "core/shm/sys.h"

#include <errno.h>

size_t fabosd__shm_huge_size(void)
{
    return 0;
}

int fabosd__shm_make_huge(int fd, void *addr, size_t size)
{
    (void)fd;
    (void)addr;
    (void)size;
    return -ENOSYS;
}
