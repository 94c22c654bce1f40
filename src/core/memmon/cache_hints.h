/* A hash table that guesses the entry for an address, without a lock. A guess may be missing, stale
 * or wrong, so readers check the entry, and writers need not wait for each other. */
#ifndef FABOSD_CORE_MEMMON_CACHE_HINTS_H
#define FABOSD_CORE_MEMMON_CACHE_HINTS_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FABOSD__HINT_WAYS = 8,        /* in a bucket, the newest first */
    FABOSD__HINT_INDEX_BITS = 21, /* a hint is some bits of the hash, and then an entry's index */
    FABOSD__HINT_INDEX_MASK = (1 << FABOSD__HINT_INDEX_BITS) - 1
};

struct fabosd__hint_bucket {
    _Atomic uint32_t hints[FABOSD__HINT_WAYS];
};

struct fabosd__hints {
    struct fabosd__hint_bucket *buckets;
    uint32_t bucket_count;
};

/* Where an address has its hints, and what they begin with. */
struct fabosd__hint_key {
    _Atomic uint32_t *hints;
    uint32_t check;
};

static inline struct fabosd__hint_key fabosd__hint_key(const struct fabosd__hints *table,
                                                       const void *addr)
{
    uint64_t hash = (uint64_t)(uintptr_t)addr * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
    return (struct fabosd__hint_key){table->buckets[(hash >> 32) * table->bucket_count >> 32].hints,
                                     (uint32_t)hash & ~(uint32_t)FABOSD__HINT_INDEX_MASK};
}

/* Returns the index that one way of the bucket suggests, or a number above the mask. */
static inline uint32_t fabosd__hint_at(struct fabosd__hint_key key, int way)
{
    return atomic_load_explicit(&key.hints[way], memory_order_relaxed) ^ key.check;
}

/* Puts a hint first. The oldest falls out, unless this one was there already. */
static inline void fabosd__hint_add(struct fabosd__hint_key key, uint32_t index)
{
    uint32_t moving = key.check | index;
    for (int way = 0; way < FABOSD__HINT_WAYS; way++) {
        const uint32_t old = atomic_load_explicit(&key.hints[way], memory_order_relaxed);
        atomic_store_explicit(&key.hints[way], moving, memory_order_relaxed);
        if (old == (key.check | index))
            break;
        moving = old;
    }
}

#endif
