#include "hooks/heap.h"
#include "hooks/maps.h"
#include "hooks/next.h"

#include <malloc_np.h>
#include <stdlib.h>
#include <sys/mman.h>

bool advice_is_harmless(int advice)
{
    return advice != MADV_FREE && advice >= MADV_NORMAL && advice <= MADV_PROTECT;
}

/* jemalloc's own interface passes through neither free() nor realloc(). */
DEFINE_NEXT(dallocx)
DEFINE_NEXT(sdallocx)
DEFINE_NEXT(rallocx)
DEFINE_NEXT(xallocx)

EXPORT void dallocx(void *block, int flags)
{
    release_block(block);
    CALL_NEXT(dallocx, (void)0, block, flags);
}

EXPORT void sdallocx(void *block, size_t size, int flags)
{
    release_block(block);
    CALL_NEXT(sdallocx, (void)0, block, size, flags);
}

EXPORT void *rallocx(void *block, size_t size, int flags)
{
    release_block(block);
    return CALL_NEXT(rallocx, NULL, block, size, flags);
}

EXPORT size_t xallocx(void *block, size_t size, size_t extra, int flags)
{
    release_block(block);
    return CALL_NEXT(xallocx, 0, block, size, extra, flags);
}

/* Nor do these, where libc has them from jemalloc. */
void free_sized(void *block, size_t size);
void free_aligned_sized(void *block, size_t alignment, size_t size);

EXPORT void free_sized(void *block, size_t size)
{
    (void)size;
    free(block);
}

EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment;
    (void)size;
    free(block);
}
