/* For an OS whose huge pages are out of reach. */
#include "core/pages/sys.h"

#include <errno.h>

/* NOLINTNEXTLINE(readability-non-const-parameter): an output, where the OS has one */
int fabosd__reserved_page_size(size_t *size)
{
    (void)size;
    return -ENOSYS;
}

int fabosd__reserved_map(void **out, size_t size, size_t page_size, size_t alignment)
{
    (void)out;
    (void)size;
    (void)page_size;
    (void)alignment;
    return -ENOSYS;
}

int fabosd__reserved_populate(void *addr, size_t size, size_t page_size)
{
    (void)addr;
    (void)size;
    (void)page_size;
    return -ENOSYS;
}

size_t fabosd__transparent_page_size(void)
{
    return 0;
}

int fabosd__transparent_advise(void *addr, size_t size, bool wanted)
{
    (void)addr;
    (void)size;
    return wanted ? -ENOSYS : 0;
}
