/* A memory monitor's handle: its watches, and the reports that releases make of them. */
#include "core/memmon/memmon.h"
#include "core/base/log.h"
#include "core/base/ranges.h"
#include "core/base/util.h"
#include "core/memmon/backend.h"

#include <stdlib.h>

enum {
    ALL_FLAGS = FABOSD_MEMMON_SHARED | FABOSD_MEMMON_EXACT | FABOSD_MEMMON_BY_RANGE,
    MAX_BACKLOG = 64 /* the undrained releases that a check without the lock looks through */
};

struct fabosd_memmon {
    struct fabosd__memmon_source source;
    _Alignas(8) _Atomic uint64_t seen;     /* the feed's `changes`, while a drain has no work */
    _Alignas(8) _Atomic uint64_t reported; /* the releases below it have been through callbacks */
    atomic_bool owes_reports;              /* for a cause other than the releases from there on */
    atomic_int blind;                      /* the error that the backend has failed with for good */
    atomic_bool draining;

    /* Never held across malloc(), free() or a callback, any of which may report a release. */
    pthread_mutex_t lock;
    _Alignas(8) _Atomic uint64_t cursor; /* the releases below it have ended their watches */
    struct fabosd__ranges watches;
    size_t in_lane[FABOSD__MAX_LANES]; /* how many of them each lane has */
    uint32_t lanes;                    /* those that have any */
    struct fabosd__range *ended;       /* watches whose report is still to come */
};

static struct fabosd__watch *watch_of(struct fabosd__range *range)
{
    return (struct fabosd__watch *)range;
}

/* `change` is 1 or -1. */
static void count_lanes(struct fabosd_memmon *mon, const struct fabosd__watch *watch, int change)
{
    for (uint32_t rest = watch->lanes; rest != 0; rest &= rest - 1) {
        const int lane = __builtin_ctz(rest);
        mon->in_lane[lane] += (size_t)change;
        mon->lanes = mon->in_lane[lane] > 0 ? mon->lanes | 1U << lane : mon->lanes & ~(1U << lane);
    }
}

static void remove_watch(struct fabosd_memmon *mon, struct fabosd__range *range)
{
    fabosd__ranges_remove(&mon->watches, range);
    count_lanes(mon, watch_of(range), -1);
}

static void end_watch(struct fabosd_memmon *mon, struct fabosd__range *range)
{
    remove_watch(mon, range);
    range->next = mon->ended;
    mon->ended = range;
}

static void end_watches(struct fabosd_memmon *mon, uintptr_t start, uintptr_t end)
{
    for (struct fabosd__range *range; (range = fabosd__ranges_overlap(&mon->watches, start, end));)
        end_watch(mon, range);
}

/* Takes a list of watches that are out of the table. The lock must not be held. */
static void free_watches(const struct fabosd_memmon *mon, struct fabosd__range *list)
{
    if (mon->source.ops->unwatch != NULL && !fabosd__memmon_inherited(&mon->source)) {
        for (struct fabosd__range *range = list; range != NULL; range = range->next)
            mon->source.ops->unwatch(watch_of(range));
    }
    fabosd__ranges_free(list);
}

/* Makes known that a watch has ended outside a drain. */
static void owe_reports(struct fabosd_memmon *mon)
{
    mon->owes_reports = true;
    mon->seen = *mon->source.feed.changes - 1;
}

/* Whether any of the releases from `number` up to `count` overlaps a range, or is lost. */
static bool is_released(const struct fabosd__memmon_source *source, uint64_t number, uint64_t count,
                        uintptr_t start, uintptr_t end)
{
    for (struct fabosd__release release; (int64_t)(count - number) > 0; number++) {
        if (!source->ops->get(&source->feed, number, &release) ||
            (release.start < end && release.end > start))
            return true;
    }
    return false;
}

int fabosd_memmon_open(struct fabosd_memmon **out, const struct fabosd_memmon_opts *opts)
{
    const struct fabosd_memmon_opts asked = opts != NULL ? *opts : (struct fabosd_memmon_opts){0};
    if (asked.flags & ~(uint32_t)ALL_FLAGS)
        return -EINVAL;
    struct fabosd_memmon *mon = calloc(1, sizeof *mon);
    if (mon == NULL)
        return -ENOMEM;
    int rc = -pthread_mutex_init(&mon->lock, NULL);
    if (rc != 0)
        goto free_handle;
    rc = fabosd__memmon_connect(&mon->source, &asked);
    if (rc != 0)
        goto destroy_lock;
    mon->reported = mon->cursor = mon->source.feed.first;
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
    /* A fork may have caught another thread halfway through the table. The child then leaks it. */
    if (pthread_mutex_trylock(&mon->lock) == 0) {
        end_watches(mon, 0, UINTPTR_MAX);
        (void)pthread_mutex_unlock(&mon->lock);
        (void)pthread_mutex_destroy(&mon->lock);
        free_watches(mon, mon->ended);
    }
    fabosd__memmon_disconnect(&mon->source);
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

int fabosd__memmon_watch_in_lanes(struct fabosd_memmon *mon, const void *addr, size_t size,
                                  uint32_t *lanes)
{
    const struct fabosd__memmon_source *source = &mon->source;
    const uintptr_t start = (uintptr_t)addr;
    int rc = size == 0 ? -EINVAL : check_call(mon, start, size);
    if (rc != 0 || (rc = mon->blind) != 0)
        return rc;
    const size_t claim_size = source->ops->unwatch != NULL ? sizeof(struct fabosd__range) : 0;
    struct fabosd__watch *watch = malloc(sizeof *watch + claim_size);
    if (watch == NULL)
        return -ENOMEM;
    *watch = (struct fabosd__watch){.range = {.start = start, .end = start + size}};
    const uint64_t cursor = mon->cursor;
    rc = source->ops->watch(&source->feed, watch);
    if (rc != 0) {
        free(watch);
        return rc;
    }
    *lanes = watch->lanes;

    (void)pthread_mutex_lock(&mon->lock);
    fabosd__ranges_add(&mon->watches, &watch->range);
    count_lanes(mon, watch, 1);
    /* A neighbour's free() uses up a mark of the hooks, and a drain on another thread may have
     * taken that release before the watch was in the table. */
    if (is_released(source, cursor, mon->cursor, start, start + size)) {
        end_watch(mon, &watch->range);
        owe_reports(mon);
    }
    (void)pthread_mutex_unlock(&mon->lock);
    return 0;
}

int fabosd_memmon_watch(struct fabosd_memmon *mon, const void *addr, size_t size)
{
    uint32_t lanes;
    return fabosd__memmon_watch_in_lanes(mon, addr, size, &lanes);
}

int fabosd_memmon_unwatch(struct fabosd_memmon *mon, const void *addr, size_t size)
{
    const uintptr_t start = (uintptr_t)addr;
    if (fabosd__memmon_inherited(&mon->source))
        return -ECHILD;
    (void)pthread_mutex_lock(&mon->lock);
    struct fabosd__range *watch = fabosd__ranges_equal(&mon->watches, start, start + size);
    if (watch != NULL)
        remove_watch(mon, watch);
    (void)pthread_mutex_unlock(&mon->lock);
    const int rc = watch != NULL ? 0 : -ENOENT;
    free_watches(mon, watch);
    return rc;
}

int fabosd_memmon_report(struct fabosd_memmon *mon, const void *addr, size_t size)
{
    const uintptr_t start = (uintptr_t)addr;
    const int rc = check_call(mon, start, size);
    if (rc != 0)
        return rc;
    (void)pthread_mutex_lock(&mon->lock);
    end_watches(mon, start, start + size);
    if (mon->ended != NULL)
        owe_reports(mon);
    (void)pthread_mutex_unlock(&mon->lock);
    return 0;
}

bool fabosd_memmon_changed(const struct fabosd_memmon *mon)
{
    return atomic_load_explicit(mon->source.feed.changes, memory_order_relaxed) !=
           atomic_load_explicit(&mon->seen, memory_order_relaxed);
}

bool fabosd__memmon_is_quiet(const struct fabosd_memmon *mon, const void *addr, size_t size,
                             uint32_t lanes)
{
    const struct fabosd__memmon_source *source = &mon->source;
    uint64_t count = 0;
    if (fabosd__memmon_inherited(source) || source->ops->settle(&source->feed, lanes, &count) != 0)
        return false;
    const uint64_t reported = mon->reported;
    if (mon->owes_reports || mon->blind != 0)
        return false;
    return count == reported ||
           ((int64_t)(count - reported) <= MAX_BACKLOG &&
            !is_released(source, reported, count, (uintptr_t)addr, (uintptr_t)addr + size));
}

static uint32_t lanes_under(const struct fabosd_memmon *mon, uintptr_t start, uintptr_t end)
{
    if (start == 0 && end == UINTPTR_MAX)
        return mon->lanes;
    uint32_t lanes = 0;
    for (struct fabosd__range *range = fabosd__ranges_overlap(&mon->watches, start, end);
         range != NULL && lanes != mon->lanes; range = fabosd__ranges_next(range, start, end))
        lanes |= watch_of(range)->lanes;
    return lanes;
}

/* Ends the watches that at least the releases below `count` overlap. Returns whether any is lost.
 */
static bool collect(struct fabosd_memmon *mon, uint64_t count)
{
    const struct fabosd__memmon_source *source = &mon->source;
    /* Read before the count is renewed, so that it cannot hide a release that this drain leaves. */
    atomic_store_explicit(&mon->seen, *source->feed.changes, memory_order_relaxed);
    (void)source->ops->settle(&source->feed, 0, &count);
    uint64_t number = mon->cursor;
    if ((int64_t)(count - number) <= 0)
        return false;
    mon->cursor = count;
    for (struct fabosd__release release; number != count; number++) {
        if (!source->ops->get(&source->feed, number, &release))
            return true;
        end_watches(mon, release.start, release.end);
    }
    return false;
}

static int make_reports(const struct fabosd__range *list,
                        void (*released)(void *arg, void *addr, size_t size), void *arg)
{
    int count = 0;
    for (; list != NULL; list = list->next) {
        released(arg, fabosd__pointer_to(list->start), list->end - list->start);
        count += count < INT32_MAX;
    }
    return count;
}

int fabosd_memmon_drain_range(struct fabosd_memmon *mon, const void *addr, size_t size,
                              void (*released)(void *arg, void *addr, size_t size), void *arg)
{
    static const struct fabosd__range everything = {.end = UINTPTR_MAX};
    const struct fabosd__memmon_source *source = &mon->source;
    const uintptr_t start = (uintptr_t)addr;
    int rc = check_call(mon, start, size);
    if (rc != 0)
        return rc;
    if (atomic_exchange_explicit(&mon->draining, true, memory_order_acquire))
        return -EBUSY;

    (void)pthread_mutex_lock(&mon->lock);
    uint64_t count = mon->cursor;
    const bool was_blind = mon->blind != 0;
    rc = was_blind
             ? mon->blind
             : source->ops->settle(&source->feed, lanes_under(mon, start, start + size), &count);
    const bool goes_blind = !was_blind && rc != 0 && rc != -EAGAIN;
    if (goes_blind)
        mon->blind = rc;
    const bool lost = collect(mon, count) || goes_blind;
    if (lost)
        end_watches(mon, 0, UINTPTR_MAX);
    struct fabosd__range *ended = mon->ended;
    mon->ended = NULL;
    (void)pthread_mutex_unlock(&mon->lock);

    if (goes_blind) /* -EBADF is normal while the program exits */
        fabosd__log(rc == -EBADF ? FABOSD_LOG_INFO : FABOSD_LOG_WARN, rc,
                    "memory monitor: it no longer sees releases");
    const int reports = make_reports(lost ? &everything : ended, released, arg);
    atomic_store_explicit(&mon->reported, mon->cursor, memory_order_release);
    if (mon->owes_reports) {
        (void)pthread_mutex_lock(&mon->lock);
        mon->owes_reports = mon->ended != NULL;
        (void)pthread_mutex_unlock(&mon->lock);
    }
    free_watches(mon, ended);
    atomic_store_explicit(&mon->draining, false, memory_order_release);
    return rc != 0 ? rc : reports;
}

int fabosd_memmon_drain(struct fabosd_memmon *mon,
                        void (*released)(void *arg, void *addr, size_t size), void *arg)
{
    return fabosd_memmon_drain_range(mon, NULL, SIZE_MAX, released, arg);
}
