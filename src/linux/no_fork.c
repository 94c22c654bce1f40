#include "core/base/util.h"
#include "core/pages/sys.h"

#include <sys/mman.h>

int fabosd__pages_keep_from_children(void *addr, size_t size)
{
    return fabosd__check(madvise(addr, size, MADV_DONTFORK));
}
