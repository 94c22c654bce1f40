/* For an OS whose limits on memory cannot be read ahead. */
#include "core/pages/sys.h"

size_t fabosd__memory_grant(size_t size, bool locked)
{
    (void)locked;
    return size;
}
