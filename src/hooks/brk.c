/* A program that moves the break itself. The allocator's own moves do not pass through here. */
#include "hooks/maps.h"
#include "hooks/next.h"

#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */

DEFINE_NEXT(brk)
DEFINE_NEXT(sbrk)

static void release_above(const char *end)
{
    const char *now = CALL_NEXT(sbrk, MAP_FAILED, 0);
    if (now != MAP_FAILED && end != NULL && (uintptr_t)end < (uintptr_t)now)
        release_pages(end, (uintptr_t)now - (uintptr_t)end);
}

EXPORT int brk(FABOSD_BRK_ARGUMENT end)
{
    release_above(end);
    return CALL_NEXT(brk, -1, end);
}

EXPORT void *sbrk(intptr_t change)
{
    if (change < 0)
        release_above((char *)CALL_NEXT(sbrk, MAP_FAILED, 0) + change);
    return CALL_NEXT(sbrk, MAP_FAILED, change);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
