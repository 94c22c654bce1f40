/* Faulting pages in and keeping them from children, by portable means. */
#include "core/sys.h"
#include "core/base/util.h"

#include <sys/mman.h>

int fabosd__pages_populate(void *addr, size_t size)
{
    fabosd__touch(addr, size);
    return 0;
}

int fabosd__pages_keep_from_children(void *addr, size_t size)
{
#if defined(INHERIT_NONE)
    return fabosd__check(minherit(addr, size, INHERIT_NONE));
#elif defined(MAP_INHERIT_NONE)
    return fabosd__check(minherit(addr, size, MAP_INHERIT_NONE));
#else
    (void)addr;
    (void)size;
    return -ENOSYS;
#endif
}
