/* A memory monitor's handle: its watches, and the reports that releases make of them. */
#include "core/base/ranges.h"
#include "core/base/util.h"
#include "core/memmon/backend.h"

#include <stdlib.h>

struct fabosd_memmon {
    struct fabosd__memmon_source source;
    uint32_t flags;
    _Alignas(8) _Atomic uint64_t seen; /* the feed's `changes`, while a drain has no work */
    atomic_bool draining;

    /* Never held across malloc(), free() or a callback, any of which may report a release. */
    pthread_mutex_t lock;
    struct fabosd__ranges watches;
    struct fabosd__range *ended; /* watches whose report is still to come */
    bool overflowed;
};

int fabosd_memmon_open(struct fabosd_memmon **out, const struct fabosd_memmon_opts *opts)
{
    const struct fabosd_memmon_opts asked = opts != NULL ? *opts : (struct fabosd_memmon_opts){0};
    if (asked.flags & ~(uint32_t)FABOSD_MEMMON_SHARED)
        return -EINVAL;
    struct fabosd_memmon *mon = calloc(1, sizeof *mon);
    if (mon == NULL)
        return -ENOMEM;
    int rc = -pthread_mutex_init(&mon->lock, NULL);
    if (rc != 0)
        goto free_handle;
    rc = fabosd__memmon_connect(&mon->source, asked.backend);
    if (rc != 0)
        goto destroy_lock;
    mon->flags = asked.flags;
    mon->seen = *mon->source.feed.changes;
    *out = mon;
    return 0;

destroy_lock:
    (void)pthread_mutex_destroy(&mon->lock);
free_handle:
    free(mon);
    return rc;
}

void fabosd_memmon_close(struct fabosd_memmon *mon)
{
    if (mon == NULL)
        return;
    fabosd__memmon_disconnect(&mon->source);
    /* A fork may have caught another thread halfway through the table. The child then leaks it. */
    if (pthread_mutex_trylock(&mon->lock) == 0) {
        fabosd__ranges_take(&mon->watches, 0, UINTPTR_MAX, &mon->ended);
        (void)pthread_mutex_unlock(&mon->lock);
        (void)pthread_mutex_destroy(&mon->lock);
        fabosd__ranges_free(mon->ended);
    }
    free(mon);
}

enum fabosd_memmon_backend fabosd_memmon_backend(const struct fabosd_memmon *mon)
{
    return mon->source.backend;
}

static int check_call(const struct fabosd_memmon *mon, uintptr_t start, size_t size)
{
    if (fabosd__memmon_inherited(&mon->source))
        return -ECHILD;
    return size > UINTPTR_MAX - start ? -EOVERFLOW : 0;
}

int fabosd_memmon_watch(struct fabosd_memmon *mon, const void *addr, size_t size)
{
    struct fabosd__memmon_source *source = &mon->source;
    const uintptr_t start = (uintptr_t)addr;
    int rc = size == 0 ? -EINVAL : check_call(mon, start, size);
    if (rc != 0)
        return rc;
    const uint64_t changes = *source->feed.changes;
    rc = source->ops->watch(&source->feed, start, start + size, mon->flags);
    if (rc != 0)
        return rc;

    struct fabosd__range *watch = malloc(sizeof *watch);
    if (watch == NULL)
        return -ENOMEM;
    *watch = (struct fabosd__range){.start = start, .end = start + size};
    (void)pthread_mutex_lock(&mon->lock);
    fabosd__ranges_add(&mon->watches, watch);
    (void)pthread_mutex_unlock(&mon->lock);

    /* A neighbour's free() uses up a mark of the hooks, and a drain on another thread may have
     * taken that release before the watch was in the table. */
    if (source->backend == FABOSD_MEMMON_HOOKS && *source->feed.changes != changes)
        (void)source->ops->watch(&source->feed, start, start + size, mon->flags);
    return 0;
}

int fabosd_memmon_unwatch(struct fabosd_memmon *mon, const void *addr, size_t size)
{
    const uintptr_t start = (uintptr_t)addr;
    if (fabosd__memmon_inherited(&mon->source))
        return -ECHILD;
    (void)pthread_mutex_lock(&mon->lock);
    struct fabosd__range *watch = fabosd__ranges_equal(&mon->watches, start, start + size);
    if (watch != NULL)
        fabosd__ranges_remove(&mon->watches, watch);
    (void)pthread_mutex_unlock(&mon->lock);
    const int rc = watch != NULL ? 0 : -ENOENT;
    free(watch);
    return rc;
}

int fabosd_memmon_report(struct fabosd_memmon *mon, const void *addr, size_t size)
{
    const uintptr_t start = (uintptr_t)addr;
    const int rc = check_call(mon, start, size);
    if (rc != 0)
        return rc;
    (void)pthread_mutex_lock(&mon->lock);
    fabosd__ranges_take(&mon->watches, start, start + size, &mon->ended);
    if (mon->ended != NULL)
        mon->seen = *mon->source.feed.changes - 1;
    (void)pthread_mutex_unlock(&mon->lock);
    return 0;
}

bool fabosd_memmon_changed(const struct fabosd_memmon *mon)
{
    return atomic_load_explicit(mon->source.feed.changes, memory_order_relaxed) !=
           atomic_load_explicit(&mon->seen, memory_order_relaxed);
}

static void end_watches(void *arg, uintptr_t start, uintptr_t end)
{
    struct fabosd_memmon *mon = arg;
    mon->overflowed |= start == 0 && end == UINTPTR_MAX;
    fabosd__ranges_take(&mon->watches, start, end, &mon->ended);
}

int fabosd_memmon_drain(struct fabosd_memmon *mon,
                        void (*released)(void *arg, void *addr, size_t size), void *arg)
{
    struct fabosd__memmon_source *source = &mon->source;
    if (fabosd__memmon_inherited(source))
        return -ECHILD;
    if (atomic_exchange_explicit(&mon->draining, true, memory_order_acquire))
        return -EBUSY;

    (void)pthread_mutex_lock(&mon->lock);
    const int rc = source->ops->settle(&source->feed);
    atomic_store_explicit(&mon->seen, *source->feed.changes, memory_order_relaxed);
    source->ops->collect(&source->feed, end_watches, mon);
    struct fabosd__range *ended = mon->ended;
    const bool overflowed = mon->overflowed;
    mon->ended = NULL;
    mon->overflowed = false;
    (void)pthread_mutex_unlock(&mon->lock);

    int count = overflowed;
    if (overflowed)
        released(arg, NULL, SIZE_MAX);
    for (const struct fabosd__range *at = ended; at != NULL && !overflowed; at = at->next) {
        released(arg, fabosd__pointer_to(at->start), at->end - at->start);
        count += count < INT32_MAX;
    }
    fabosd__ranges_free(ended);
    atomic_store_explicit(&mon->draining, false, memory_order_release);
    return rc != 0 ? rc : count;
}
