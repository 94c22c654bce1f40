/* A small cache of memory registrations, on fabosd's memory monitor. Any thread may use it. */
#ifndef REGCACHE_H
#define REGCACHE_H

#include <fabosd.h>

/* What a provider does with ibv_reg_mr() and ibv_dereg_mr(). `pin` returns 0 or -errno. */
struct regcache_device {
    int (*pin)(uint64_t *key, const void *addr, size_t size);
    void (*unpin)(uint64_t key);
};

struct regcache_entry {
    const void *addr;
    size_t size;
    uint64_t key;
    unsigned users; /* the cache counts as one */
};

enum regcache_outcome {
    REGCACHE_HIT,
    REGCACHE_MISS,
    REGCACHE_BYPASS /* the monitor could not vouch for the range, so it is not cached */
};

struct regcache;

/* Both arguments must outlive the cache, and nobody else may drain the monitor. With
 * FABOSD_MEMMON_BY_RANGE, releases of some buffers seldom make look-ups of others bypass the cache.
 */
int regcache_open(struct regcache **out, struct fabosd_memmon *mon,
                  const struct regcache_device *device);
void regcache_close(struct regcache *cache);

/* Finds or makes a registration of the caller's own buffer. Returns an outcome, or -errno. */
int regcache_get(struct regcache *cache, struct regcache_entry **out, const void *addr,
                 size_t size);

/* Gives it back after the transfer. */
void regcache_put(struct regcache *cache, struct regcache_entry *entry);

#endif
