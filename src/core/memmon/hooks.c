/* The client of libfabosd-hooks.so. A feed has collected the releases below `cursor`, and `settled`
 * is the last count at which it saw none in flight. */
#include "core/base/util.h"
#include "core/memmon/sys.h"
#include "hooks/shared.h"

#include <stdlib.h>

enum {
    RING = FABOSD__HOOKS_RING,
    LOST = RING + 1
};

static const struct fabosd__hooks *hooks_of(const struct fabosd__release_feed *feed)
{
    return fabosd__pointer_to((uintptr_t)feed->changes - offsetof(struct fabosd__hooks, done));
}

/* Whether a release from number `since` on covers the address. A ring that has gone round has
 * shown that the hooks fire, too. */
static bool has_seen(const struct fabosd__hooks *hooks, uint64_t since, uintptr_t address)
{
    for (uint64_t n = since; n != hooks->begun && n - since < RING; n++)
        if (hooks->ring[n % RING].first <= address && address <= hooks->ring[n % RING].last)
            return true;
    return hooks->begun - since > RING;
}

/* A program or a sanitizer may have a free() of its own, in front of the hooks. */
static int prove_free(const struct fabosd__hooks *hooks)
{
    const size_t page = fabosd_page_size();
    char *block = malloc(2 * page);
    if (block == NULL)
        return -ENOMEM;
    const uintptr_t middle = (uintptr_t)block + page; /* out of reach of other blocks */
    const uint64_t since = hooks->begun;
    const int rc = hooks->mark(middle, middle);
    free(block);
    return rc != 0 || has_seen(hooks, since, middle) ? rc : -ENOTSUP;
}

static int prove_munmap(const struct fabosd__hooks *hooks)
{
    void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (page == MAP_FAILED)
        return fabosd__errno();
    const uint64_t since = hooks->begun;
    const int rc = hooks->mark((uintptr_t)page, (uintptr_t)page);
    (void)munmap(page, 1);
    return rc != 0 || has_seen(hooks, since, (uintptr_t)page) ? rc : -ENOTSUP;
}

static int open_feed(struct fabosd__release_feed *feed, const char **why)
{
    const struct fabosd__hooks *hooks =
        mmap(NULL, 0, PROT_NONE, MAP_PRIVATE, FABOSD__HOOKS_FD, FABOSD__HOOKS_VERSION);
    if (hooks == MAP_FAILED) {
        *why = "libfabosd-hooks.so is neither preloaded nor linked into the program";
        return -ENOENT;
    }
    if (hooks == NULL) {
        *why = "the allocator has no malloc_usable_size()";
        return -ENOTSUP;
    }
    int rc = prove_free(hooks);
    if (rc == 0)
        rc = prove_munmap(hooks);
    if (rc == -ENOTSUP)
        *why = "another free() or munmap(), such as a sanitizer's, hides the hooks";

    /* With a release in flight there is no safe place to start, so start with an overflow. */
    const uint64_t done = hooks->done;
    feed->cursor = feed->settled = hooks->begun == done ? done : done - LOST;
    feed->changes = &hooks->done;
    return rc;
}

static int watch(struct fabosd__release_feed *feed, uintptr_t start, uintptr_t end, uint32_t flags)
{
    (void)flags;
    const int rc = fabosd__check_mapped(start, end);
    return rc != 0 ? rc : hooks_of(feed)->mark(start, end - 1);
}

static int settle(struct fabosd__release_feed *feed)
{
    const struct fabosd__hooks *hooks = hooks_of(feed);
    const uint64_t done = hooks->done;
    if (hooks->begun != done)
        return -EAGAIN;
    feed->settled = done;
    return 0;
}

static void collect(struct fabosd__release_feed *feed, fabosd__release_visit *visit, void *arg)
{
    const struct fabosd__hooks *hooks = hooks_of(feed);
    (void)settle(feed); /* `changes` has been read since, and must not hide a release */
    uint64_t n = feed->cursor;
    feed->cursor = feed->settled;

    for (; n != feed->settled; n++) {
        const uintptr_t first = (uintptr_t)hooks->ring[n % RING].first;
        const uintptr_t last = (uintptr_t)hooks->ring[n % RING].last;
        if (hooks->begun - n > RING) {
            visit(arg, 0, UINTPTR_MAX);
            return;
        }
        visit(arg, first, last + (last != UINTPTR_MAX));
    }
}

const struct fabosd__memmon_ops fabosd__memmon_hooks = {
    .open = open_feed, .watch = watch, .settle = settle, .collect = collect};
