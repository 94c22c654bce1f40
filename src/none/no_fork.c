/* For an OS whose children inherit every mapping. */
#include "core/pages/sys.h"

#include <errno.h>

int fabosd__pages_keep_from_children(void *addr, size_t size)
{
    (void)addr;
    (void)size;
    return -ENOSYS;
}
