/* For an OS that tells only the small page size. */
#include "core/pages/sys.h"

#include <errno.h>

int fabosd__list_page_sizes(size_t *sizes, int max)
{
    if (max > 0)
        sizes[0] = fabosd_page_size();
    return 1;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): an output, where the OS has one */
int fabosd__page_size_of(size_t *out, const void *addr)
{
    (void)out;
    (void)addr;
    return -ENOSYS;
}
