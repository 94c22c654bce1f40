/* Superpages in shared memory, which the kernel promotes by itself. */
#include "core/pages/sys.h"
#include "core/shm/sys.h"

size_t fabosd__shm_huge_size(void)
{
    return fabosd__transparent_page_size();
}

int fabosd__shm_make_huge(int fd, void *addr, size_t size)
{
    (void)fd;
    (void)addr;
    (void)size;
    return 0;
}
