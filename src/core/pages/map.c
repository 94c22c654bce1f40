/* Mapping small pages at an alignment, and touching them. */
#include "core/pages/map.h"
#include "core/base/util.h"

#include <sys/mman.h>

int fabosd__map_aligned(void **out, size_t size, size_t alignment, int protection)
{
    const size_t slack = alignment - fabosd_page_size();
    if (size > PTRDIFF_MAX || slack > PTRDIFF_MAX - size)
        return -EOVERFLOW;
    char *start = mmap(NULL, size + slack, protection, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (start == MAP_FAILED)
        return fabosd__errno();

    /* Trimming can fail at the limit on mappings. */
    const size_t head = (alignment - (uintptr_t)start % alignment) % alignment;
    int rc = head < slack ? fabosd__check(munmap(start + head + size, slack - head)) : 0;
    const size_t length = size + (rc == 0 ? head : slack);
    if (rc == 0 && head > 0)
        rc = fabosd__check(munmap(start, head));
    if (rc == 0)
        *out = start + head;
    else
        (void)munmap(start, length);
    return rc;
}

void fabosd__touch(void *addr, size_t size)
{
    const size_t page = fabosd_page_size();
    for (size_t offset = 0; offset < size; offset += page)
        ((volatile char *)addr)[offset] = 0;
}
