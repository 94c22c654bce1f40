/* The registration cache's public calls: look-ups, locking, and calling `pin` and `unpin`. */
#include "core/base/log.h"
#include "core/memmon/cache_hints.h"
#include "core/memmon/cache_table.h"
#include "core/memmon/memmon.h"
#include "core/memmon/sys.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    DEFAULT_ENTRIES = 1024,
    CACHE_LINE = 64
};

struct fabosd_regcache {
    struct fabosd__cache_table table;
    pthread_mutex_t lock; /* guards the table */
    pid_t opener;
    void *memory; /* what was allocated for this structure, the hints and the pool */
    struct fabosd_regcache_opts opts;
    struct fabosd__hints hints; /* last, so that a hit reads nothing near the lock */
};

/* ---- Ending entries ---- */

/* An entry that bypasses the cache is allocated on its own. */
static bool is_in_pool(const struct fabosd_regcache *cache, const struct fabosd__entry *entry)
{
    return (uintptr_t)entry - (uintptr_t)cache->table.pool < cache->table.pool_size * sizeof *entry;
}

static void unpin(struct fabosd_regcache *cache, struct fabosd__entry *entry)
{
    void *handle = entry->region.handle;
    fabosd__cache_recycle(&cache->table, entry);
    cache->opts.unpin(cache->opts.arg, handle);
}

static void lock(struct fabosd_regcache *cache)
{
    (void)pthread_mutex_lock(&cache->lock);
}

/* Also unpins what has died under the lock. Returns whether anything had. */
static bool unlock(struct fabosd_regcache *cache)
{
    struct fabosd__range *dead = cache->table.dead;
    const bool any = dead != NULL;
    cache->table.dead = NULL;
    (void)pthread_mutex_unlock(&cache->lock);
    while (dead != NULL) {
        struct fabosd__entry *entry = fabosd__entry_of(dead);
        dead = dead->next;
        unpin(cache, entry);
    }
    return any;
}

/* Returns whether the entry has left the cache and this was its last user. */
static bool let_go(struct fabosd__entry *entry)
{
    const uint32_t state = atomic_fetch_sub(&entry->state, FABOSD__ENTRY_USER);
    return (state & ~(uint32_t)FABOSD__ENTRY_USED) == FABOSD__ENTRY_USER;
}

void fabosd_regcache_put(struct fabosd_regcache *cache, const struct fabosd_region *region)
{
    struct fabosd__entry *entry = fabosd__pointer_to((uintptr_t)region);
    if (!let_go(entry))
        return;
    if (is_in_pool(cache, entry)) {
        unpin(cache, entry);
    } else {
        cache->opts.unpin(cache->opts.arg, entry->region.handle);
        free(entry);
    }
}

/* ---- Misses ---- */

/* Drops up to `count` idle entries, besides those whose memory has gone. */
static bool free_some_pins(struct fabosd_regcache *cache, size_t count)
{
    lock(cache);
    (void)fabosd__cache_drain(&cache->table, NULL, SIZE_MAX);
    while (count-- > 0 && fabosd__cache_evict(&cache->table))
        continue;
    return unlock(cache);
}

static int pin(struct fabosd_regcache *cache, struct fabosd_region *region)
{
    for (size_t count = 1;; count *= 2) {
        const int rc = cache->opts.pin(cache->opts.arg, region->addr, region->size, region->access,
                                       &region->handle);
        if (rc != -ENOMEM || count > 2 * cache->table.max_entries || !free_some_pins(cache, count))
            return rc < 0 ? rc : 0;
    }
}

static void add_hint(struct fabosd_regcache *cache, const void *addr,
                     const struct fabosd__entry *entry)
{
    fabosd__hint_add(fabosd__hint_key(&cache->hints, addr), (uint32_t)(entry - cache->table.pool));
}

/* A report or a flush may drop the entry meanwhile. It then serves only this caller. */
static int pin_for_cache(struct fabosd_regcache *cache, struct fabosd__entry *entry)
{
    const int rc = pin(cache, &entry->region);
    if (rc == 0) {
        uint32_t state = FABOSD__ENTRY_PINNING | FABOSD__ENTRY_USER;
        if (atomic_compare_exchange_strong(&entry->state, &state,
                                           FABOSD__ENTRY_CACHED | FABOSD__ENTRY_USER))
            add_hint(cache, entry->region.addr, entry);
        return 0;
    }
    lock(cache);
    if (entry->state & FABOSD__ENTRY_PINNING)
        fabosd__cache_drop(&cache->table, entry);
    (void)unlock(cache);
    fabosd__cache_recycle(&cache->table, entry);
    return rc;
}

static int pin_for_caller(struct fabosd__entry **out, struct fabosd_regcache *cache,
                          const struct fabosd_region *wanted)
{
    const uintptr_t start = (uintptr_t)wanted->addr;
    int rc = fabosd__check_mapped(start, start + wanted->size);
    if (rc != 0)
        return rc;
    struct fabosd__entry *entry = malloc(sizeof *entry);
    if (entry == NULL)
        return -ENOMEM;
    *entry = (struct fabosd__entry){.region = *wanted, .state = FABOSD__ENTRY_USER};
    rc = pin(cache, &entry->region);
    if (rc == 0)
        *out = entry;
    else
        free(entry);
    return rc;
}

/* Threads that share an entry may lose a count, which is cheaper than an atomic addition. */
static void count_hit(struct fabosd__entry *entry)
{
    const uint64_t hits = atomic_load_explicit(&entry->hits, memory_order_relaxed);
    atomic_store_explicit(&entry->hits, hits + 1, memory_order_relaxed);
}

__attribute__((noinline)) static int get_with_lock(const struct fabosd_region **out,
                                                   struct fabosd_regcache *cache,
                                                   const struct fabosd_region *wanted)
{
    struct fabosd__cache_table *table = &cache->table;
    lock(cache);
    const bool trusted = fabosd__cache_drain(table, wanted->addr, wanted->size);
    struct fabosd__entry *entry = trusted ? fabosd__cache_find(table, wanted) : NULL;
    const bool hit = entry != NULL;
    int rc = trusted && !hit ? fabosd__cache_add(&entry, table, wanted) : 0;
    table->stats.misses += !hit && entry != NULL;
    table->stats.bypasses += entry == NULL && rc != -EFAULT;
    (void)unlock(cache);

    if (hit) {
        count_hit(entry);
        add_hint(cache, wanted->addr, entry);
    } else if (entry != NULL) {
        rc = pin_for_cache(cache, entry);
    } else if (rc != -EFAULT) {
        rc = pin_for_caller(&entry, cache, wanted);
    }
    if (rc == 0)
        *out = &entry->region;
    return rc;
}

/* ---- Hits ---- */

/* The order matters: a quiet monitor has reported every release, but a report may have dropped the
 * entry just before. */
static bool is_current(const struct fabosd_regcache *cache, const struct fabosd__entry *entry)
{
    return fabosd__memmon_is_quiet(cache->table.monitor, entry->region.addr, entry->region.size,
                                   entry->lanes) &&
           (entry->state & FABOSD__ENTRY_CACHED);
}

int fabosd_regcache_get(const struct fabosd_region **out, struct fabosd_regcache *cache, void *addr,
                        size_t size, uint32_t access)
{
    if (size == 0)
        return -EINVAL;
    if (size > UINTPTR_MAX - (uintptr_t)addr)
        return -EOVERFLOW;
    const struct fabosd_region wanted = {.addr = addr, .size = size, .access = access};
    const struct fabosd__hint_key key = fabosd__hint_key(&cache->hints, addr);
    for (int way = 0; way < FABOSD__HINT_WAYS; way++) {
        const uint32_t index = fabosd__hint_at(key, way);
        if (index > FABOSD__HINT_INDEX_MASK)
            continue;
        /* The first look keeps a stale hint from marking another region as used. */
        struct fabosd__entry *entry = &cache->table.pool[index];
        if (!fabosd__entry_serves(entry, &wanted) || !fabosd__entry_hold(entry))
            continue;
        if (fabosd__entry_serves(entry, &wanted) && is_current(cache, entry)) {
            count_hit(entry);
            *out = &entry->region;
            return 0;
        }
        if (let_go(entry))
            unpin(cache, entry);
    }
    return get_with_lock(out, cache, &wanted);
}

/* ---- The whole cache ---- */

int fabosd_regcache_flush(struct fabosd_regcache *cache, uint32_t flags)
{
    struct fabosd__cache_table *table = &cache->table;
    if ((flags & ~(uint32_t)FABOSD_REGCACHE_ALL) != 0)
        return -EINVAL;
    if (table->monitor == NULL || (flags == 0 && !fabosd_memmon_changed(table->monitor)))
        return 0;
    lock(cache);
    (void)fabosd__cache_drain(table, NULL, SIZE_MAX);
    if (flags & FABOSD_REGCACHE_ALL)
        table->stats.evictions += fabosd__cache_drop_all(table);
    (void)unlock(cache);
    return 0;
}

int fabosd_regcache_report(struct fabosd_regcache *cache, const void *addr, size_t size)
{
    if (cache->table.monitor != NULL)
        return fabosd_memmon_report(cache->table.monitor, addr, size);
    return size > UINTPTR_MAX - (uintptr_t)addr ? -EOVERFLOW : 0;
}

void fabosd_regcache_stats(struct fabosd_regcache_stats *out, struct fabosd_regcache *cache)
{
    lock(cache);
    *out = cache->table.stats;
    out->entries = cache->table.tree.count;
    for (size_t i = 0; i < cache->table.pool_used; i++)
        out->hits += atomic_load_explicit(&cache->table.pool[i].hits, memory_order_relaxed);
    (void)unlock(cache);
}

/* One block, of which the pool's pages are touched only as it fills. The pool has spare entries for
 * regions that have left the cache and are still in use. */
static struct fabosd_regcache *allocate(const struct fabosd_regcache_opts *opts)
{
    const size_t entries = opts->max_entries != 0 ? opts->max_entries : DEFAULT_ENTRIES;
    const size_t pool_size = entries + entries / 16 + 32;
    const size_t bucket_count = (entries + 3) / 4 * 2; /* even, so they fill whole cache lines */
    char *memory = calloc(1, CACHE_LINE + sizeof(struct fabosd_regcache) +
                                 bucket_count * sizeof(struct fabosd__hint_bucket) +
                                 pool_size * sizeof(struct fabosd__entry));
    if (memory == NULL)
        return NULL;
    struct fabosd_regcache *cache = (void *)(memory + CACHE_LINE - (uintptr_t)memory % CACHE_LINE);
    struct fabosd__hint_bucket *buckets = (void *)(cache + 1);
    *cache = (struct fabosd_regcache){
        .opts = *opts,
        .hints = {buckets, (uint32_t)bucket_count},
        .memory = memory,
        .opener = getpid(),
        .table = {.pool = (void *)(buckets + bucket_count),
                  .pool_size = pool_size,
                  .max_entries = entries,
                  .max_bytes = opts->max_bytes != 0 ? opts->max_bytes : SIZE_MAX},
    };
    return cache;
}

static int open_monitor(struct fabosd__cache_table *table, const struct fabosd_regcache_opts *opts)
{
    struct fabosd_memmon_opts asked = opts->monitor;
    asked.flags |= FABOSD_MEMMON_BY_RANGE;
    const int rc = fabosd_memmon_open(&table->monitor, &asked);
    if (rc == 0)
        table->stats.backend = fabosd_memmon_backend(table->monitor);
    if (rc == 0 || rc == -EINVAL || fabosd__is_shortage(rc) ||
        asked.backend != FABOSD_MEMMON_AUTO || (opts->flags & FABOSD_REGCACHE_REQUIRE))
        return rc;
    fabosd__log(FABOSD_LOG_WARN, rc, "registration cache: nothing is cached without a monitor");
    return 0;
}

int fabosd_regcache_open(struct fabosd_regcache **out, const struct fabosd_regcache_opts *opts)
{
    if (opts == NULL || opts->pin == NULL || opts->unpin == NULL ||
        (opts->flags & ~(uint32_t)FABOSD_REGCACHE_REQUIRE) != 0)
        return -EINVAL;
    if (opts->max_entries > FABOSD_REGCACHE_ENTRIES_MAX)
        return -ERANGE;
    struct fabosd_regcache *cache = allocate(opts);
    if (cache == NULL)
        return -ENOMEM;
    int rc = -pthread_mutex_init(&cache->lock, NULL);
    if (rc != 0) {
        free(cache->memory);
        return rc;
    }
    rc = open_monitor(&cache->table, opts);
    if (rc == 0)
        *out = cache;
    else
        fabosd_regcache_close(cache);
    return rc;
}

void fabosd_regcache_close(struct fabosd_regcache *cache)
{
    if (cache == NULL)
        return;
    /* A child's pins are its parent's, and a thread of the parent may have held the lock. */
    if (cache->opener == getpid()) {
        do { /* `unpin` may get further regions */
            lock(cache);
            (void)fabosd__cache_drop_all(&cache->table);
        } while (unlock(cache));
        (void)pthread_mutex_destroy(&cache->lock);
    }
    fabosd_memmon_close(cache->table.monitor);
    free(cache->memory);
}
