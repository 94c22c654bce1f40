/* The seam of the memory monitor, under the rules of core/base/sys.h. The core keeps each monitor's
 * watches. A backend only tells which addresses were released. */
#ifndef FABOSD_CORE_MEMMON_SYS_H
#define FABOSD_CORE_MEMMON_SYS_H

#include "core/base/util.h"

#include <stdatomic.h>
#include <sys/mman.h>

/* A feed is one monitor's reading position in a backend's stream of releases. */
struct fabosd__release_feed {
    /* This counter has a new value by the time that a releasing call returns. It can be read until
     * `close`. */
    const _Atomic uint64_t *changes;
    uint64_t cursor, settled; /* for the backend's own use */
};

/* Receives the released bytes from `start` up to `end`, and neither allocates nor frees. The range
 * from 0 to UINTPTR_MAX means that releases were lost. */
typedef void fabosd__release_visit(void *arg, uintptr_t start, uintptr_t end);

struct fabosd__memmon_ops {
    /* The first three run one at a time in this copy of the library, and never during a fork. */

    /* Checks by trial that the backend sees releases, and starts a zeroed feed at the present.
     * After a failure it may point `why` at a static text, which is logged before the errno's. */
    int (*open)(struct fabosd__release_feed *feed, const char **why);

    /* May be NULL. It is not called for a feed that a forked child has inherited. */
    void (*close)(struct fabosd__release_feed *feed);

    /* May be NULL. It runs in each forked child, whether or not a feed is open. */
    void (*forked)(void);

    /* Makes sure that releases of these bytes will be seen. `flags` are those of the monitor. It
     * runs without the monitor's lock, and may allocate. */
    int (*watch)(struct fabosd__release_feed *feed, uintptr_t start, uintptr_t end, uint32_t flags);

    /* A drain calls the last two in this order. It holds the monitor's lock, so they must not
     * allocate or free. */

    /* A release is "in flight" while its addresses may already be in use again, but it is not yet
     * in the stream. This returns 0 if none is in flight, and else -EAGAIN. */
    int (*settle)(struct fabosd__release_feed *feed);

    /* Visits the releases from the cursor to the present, and moves the cursor. It must return even
     * if more releases keep coming. */
    void (*collect)(struct fabosd__release_feed *feed, fabosd__release_visit *visit, void *arg);
};

/* A helper for `watch`. Returns -EFAULT if any of these bytes is not mapped. */
static inline int fabosd__check_mapped(uintptr_t start, uintptr_t end)
{
    const uintptr_t page = fabosd_page_size();
    const uintptr_t first = start & ~(page - 1);
    /* msync() would round a range that ends in the last page to nothing. */
    if (end > UINTPTR_MAX - page)
        return -EFAULT;
    const int rc = fabosd__check(msync(fabosd__pointer_to(first), end - first, MS_ASYNC));
    return rc == -ENOMEM ? -EFAULT : 0;
}

/* Features "memmon-uffd" and "memmon-hooks". Their stubs have only an `open`, which fails. */
extern const struct fabosd__memmon_ops fabosd__memmon_uffd;
extern const struct fabosd__memmon_ops fabosd__memmon_hooks;

#endif
