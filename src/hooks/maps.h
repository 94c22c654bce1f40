/* The mmap family: what all systems share, and what each OS file supplies. */
#ifndef FABOSD_HOOKS_MAPS_H
#define FABOSD_HOOKS_MAPS_H

#include "hooks/next.h"
#include "hooks/routes.h"
#include "hooks/shared.h"

#include <stdbool.h>

/* Announces a release by a call that rounds its length up to whole pages. */
void release_pages(const void *addr, size_t size);

/* The answer to the request that shared.h describes. */
void *subscribe(void);

void before_mmap(void *addr, size_t size, int flags);

/* A request for another version goes on, to hooks that may know it. */
#define DEFINE_MMAP(name, offset_type)                                                             \
    DEFINE_NEXT(name)                                                                              \
    EXPORT void *name(void *addr, size_t size, int protection, int flags, int fd,                  \
                      offset_type offset)                                                          \
    {                                                                                              \
        if (fd == FABOSD__HOOKS_FD && size == 0 && offset == FABOSD__HOOKS_VERSION)                \
            return subscribe();                                                                    \
        if (fd == FABOSD__HOOKS_FD && size == 0 && offset == FABOSD__HOOKS_ROUTES)                 \
            return &routes;                                                                        \
        before_mmap(addr, size, flags);                                                            \
        return CALL_NEXT(name, MAP_FAILED, addr, size, protection, flags, fd, offset);             \
    }

/* From the OS file: whether this advice is known to leave the pages in place. */
bool advice_is_harmless(int advice);

#endif
