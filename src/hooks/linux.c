#include "hooks/maps.h"
#include "hooks/next.h"
#include "linux/abi.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/types.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */

bool advice_is_harmless(int advice)
{
    return (advice >= MADV_NORMAL && advice <= MADV_WILLNEED) ||
           (advice >= MADV_DONTFORK && advice <= FABOSD__MADV_POPULATE_WRITE) ||
           advice == FABOSD__MADV_COLLAPSE;
}

DEFINE_NEXT(mremap)

EXPORT void *mremap(void *addr, size_t size, size_t new_size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = flags & (MREMAP_FIXED | FABOSD__MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);

    /* Whether it moves is known only when the old address is free for others. */
    if (flags != 0 || new_size < size)
        release_pages(addr, size);
    if (flags & MREMAP_FIXED)
        release_pages(target, new_size);
    return CALL_NEXT(mremap, MAP_FAILED, addr, size, new_size, flags, target);
}

#ifdef __GLIBC__
DEFINE_MMAP(mmap64, off64_t)
#endif

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
