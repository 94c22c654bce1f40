/* The seam of the memory monitor. src/core/memmon/memmon.c keeps each handle's watches; a backend only
 * tells which addresses were released. The rules at the top of sys.h hold here too. */
#ifndef FABOSD_MEMMON_SYS_H
#define FABOSD_MEMMON_SYS_H

#include "core/base/util.h"

#include <stdatomic.h>
#include <sys/mman.h>

/* One handle's place in a backend's stream of releases. */
struct fabosd__release_feed {
    /* Has a new value by the time a release returns. Readable until `close`. */
    const _Atomic uint64_t *changes;
    uint64_t cursor, settled; /* the backend's own */
};

/* Takes the released bytes from `start` up to `end`. Neither allocates nor frees.
 * From 0 to UINTPTR_MAX stands for releases that were lost. */
typedef void fabosd__release_visit(void *arg, uintptr_t start, uintptr_t end);

struct fabosd__memmon_ops {
    /* These three run one at a time in this copy of the library, and never during a fork. */

    /* Proves that the backend fires, and starts a zeroed feed at the present. After a failure it
     * may point `why` at a lasting text for the log, to which the errno's own is appended. */
    int (*open)(struct fabosd__release_feed *feed, const char **why);

    /* Or NULL. Not called for a feed that a forked child inherited. */
    void (*close)(struct fabosd__release_feed *feed);

    /* Or NULL. Runs in a forked child, whether or not a feed is open. */
    void (*forked)(void);

    /* Makes sure that releases of these bytes will be seen. `flags` are the handle's. Runs without
     * the handle's lock, and may allocate. */
    int (*watch)(struct fabosd__release_feed *feed, uintptr_t start, uintptr_t end, uint32_t flags);

    /* A drain calls these two in order, under the handle's lock: they must not allocate or free. */

    /* Returns 0 if the next `collect` will yield every release whose addresses could have been
     * reused by now, and -EAGAIN if one is in flight. */
    int (*settle)(struct fabosd__release_feed *feed);

    /* Visits the releases from the cursor to the present, and moves the cursor. It must end even
     * if more keep coming. */
    void (*collect)(struct fabosd__release_feed *feed, fabosd__release_visit *visit, void *arg);
};

/* For a `watch`: -EFAULT if any of these bytes is not mapped. */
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

/* A backend that this build lacks has only an `open`, which returns -ENOSYS. */
extern const struct fabosd__memmon_ops fabosd__memmon_uffd;  /* linux/uffd.c or none/uffd.c */
extern const struct fabosd__memmon_ops fabosd__memmon_hooks; /* core/memmon/hooks.c */

#endif
