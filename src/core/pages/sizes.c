/* Questions about page sizes. */
#include "core/pages/sys.h"

int fabosd_page_sizes(size_t *sizes, int max)
{
    return fabosd__list_page_sizes(sizes, max);
}

int fabosd_page_size_at(size_t *out, const void *addr)
{
    return fabosd__page_size_of(out, addr);
}
