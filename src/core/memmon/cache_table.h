/* The entries of a registration cache, and the table that finds and evicts them. All functions need
 * the cache's lock, unless they say otherwise. None calls `pin` or `unpin`. */
#ifndef FABOSD_CORE_MEMMON_CACHE_TABLE_H
#define FABOSD_CORE_MEMMON_CACHE_TABLE_H

#include "core/base/ranges.h"

#include <fabosd.h>

#include <stdatomic.h>

/* An entry's state. It is dead once only FABOSD__ENTRY_USED may be left, and whoever makes it so
 * unpins it. Only a cached entry can gain a user. */
enum fabosd__entry_state {
    FABOSD__ENTRY_CACHED = 1 << 0,  /* pinned, and in the table */
    FABOSD__ENTRY_PINNING = 1 << 1, /* in the table, while its first user pins it */
    FABOSD__ENTRY_USED = 1 << 2,    /* since eviction last looked at it */
    FABOSD__ENTRY_USER = 1 << 3     /* the unit in which its users are counted */
};

/* A hit touches only the first half, so neighbours in the pool share no cache line that it writes.
 */
struct fabosd__entry {
    struct fabosd_region region;
    _Atomic uint32_t state;
    uint32_t lanes; /* of its watch */
    _Alignas(8) _Atomic uint64_t hits;
    struct fabosd__range range; /* in the table's tree, or in a list */
};

/* The pool is never freed or moved while the cache lives, so that a look-up without the lock can
 * always try an entry, even one that has since been used for another region. */
struct fabosd__cache_table {
    struct fabosd_memmon *monitor; /* or NULL; it has one watch for each entry in the tree */
    struct fabosd__entry *pool;
    size_t pool_size, max_entries, max_bytes;

    /* What a miss writes stays clear of what a hit reads. */
    _Alignas(64) struct fabosd__ranges tree;
    size_t pool_used;                       /* the entries from here on have never been used */
    _Atomic(struct fabosd__range *) unused; /* a list of the others that are free */
    size_t hand;                            /* where the search for an idle entry goes on */
    struct fabosd__range *dead;             /* a list to unpin, once the lock has been released */
    struct fabosd_regcache_stats stats;     /* but for `entries` and `hits` */
};

static inline struct fabosd__entry *fabosd__entry_of(struct fabosd__range *range)
{
    return (void *)((char *)range - offsetof(struct fabosd__entry, range));
}

/* It needs no lock, but the answer is only a guess unless the caller is a user of the entry. */
static inline bool fabosd__entry_serves(const struct fabosd__entry *entry,
                                        const struct fabosd_region *wanted)
{
    const struct fabosd_region *has = &entry->region;
    const uintptr_t start = (uintptr_t)__atomic_load_n(&has->addr, __ATOMIC_RELAXED);
    const size_t size = __atomic_load_n(&has->size, __ATOMIC_RELAXED);
    const uintptr_t offset = (uintptr_t)wanted->addr - start;
    return offset < size && wanted->size <= size - offset &&
           (wanted->access & ~__atomic_load_n(&has->access, __ATOMIC_RELAXED)) == 0;
}

/* Becomes a user of an entry if it is cached. It needs no lock. */
static inline bool fabosd__entry_hold(struct fabosd__entry *entry)
{
    uint32_t state = atomic_load_explicit(&entry->state, memory_order_relaxed);
    while (state & FABOSD__ENTRY_CACHED) {
        if (atomic_compare_exchange_weak(&entry->state, &state,
                                         (state | FABOSD__ENTRY_USED) + FABOSD__ENTRY_USER))
            return true;
    }
    return false;
}

/* Drops the entries whose memory has gone. Returns whether those that are left in the range can be
 * trusted. */
bool fabosd__cache_drain(struct fabosd__cache_table *table, const void *addr, size_t size);

/* Returns a cached entry that serves the request, with the caller as a user; or NULL. */
struct fabosd__entry *fabosd__cache_find(struct fabosd__cache_table *table,
                                         const struct fabosd_region *wanted);

/* Watches the range, makes room for it, and enters it for the caller to pin and use.
 * Errors: those of a watch; -ENOSPC if the entries in use leave no room. */
int fabosd__cache_add(struct fabosd__entry **out, struct fabosd__cache_table *table,
                      const struct fabosd_region *wanted);

/* Takes an entry out of the tree. Its users can go on. */
void fabosd__cache_drop(struct fabosd__cache_table *table, struct fabosd__entry *entry);

/* Drops all entries, and returns their number. */
size_t fabosd__cache_drop_all(struct fabosd__cache_table *table);

/* Drops one idle entry that has not been used lately. Returns false if none is idle. */
bool fabosd__cache_evict(struct fabosd__cache_table *table);

/* Returns a dead entry to the pool. It needs no lock. */
void fabosd__cache_recycle(struct fabosd__cache_table *table, struct fabosd__entry *entry);

#endif
