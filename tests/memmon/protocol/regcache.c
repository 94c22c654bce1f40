/* Each range has one slot, and evicts whatever it finds there. */
#include "regcache.h"

#include <errno.h>
#include <stdlib.h>

enum {
    SLOTS = 1021
};

struct regcache {
    pthread_mutex_t lock;
    struct fabosd_memmon *mon;
    const struct regcache_device *device;
    struct regcache_entry *slots[SLOTS]; /* each entry here has one watch */
};

static struct regcache_entry **slot_of(struct regcache *cache, const void *addr, size_t size)
{
    return &cache->slots[((uintptr_t)addr + size) % SLOTS];
}

static bool holds(const struct regcache_entry *entry, const void *addr, size_t size)
{
    return entry != NULL && entry->addr == addr && entry->size == size;
}

static void drop_user(struct regcache *cache, struct regcache_entry *entry)
{
    if (--entry->users == 0) {
        cache->device->unpin(entry->key);
        free(entry);
    }
}

/* After a report the watch has ended already, and unwatch does nothing. */
static void evict(struct regcache *cache, struct regcache_entry **slot)
{
    if (*slot == NULL)
        return;
    (void)fabosd_memmon_unwatch(cache->mon, (*slot)->addr, (*slot)->size);
    drop_user(cache, *slot);
    *slot = NULL;
}

static void evict_all(struct regcache *cache)
{
    for (size_t i = 0; i < SLOTS; i++)
        evict(cache, &cache->slots[i]);
}

static void released(void *cache, void *addr, size_t size)
{
    struct regcache_entry **slot = slot_of(cache, addr, size);
    if (size == SIZE_MAX)
        evict_all(cache);
    else if (holds(*slot, addr, size))
        evict(cache, slot);
}

static int pin(struct regcache *cache, struct regcache_entry **out, const void *addr, size_t size)
{
    struct regcache_entry *entry = malloc(sizeof *entry);
    if (entry == NULL)
        return -ENOMEM;
    *entry = (struct regcache_entry){.addr = addr, .size = size, .users = 1};
    const int rc = cache->device->pin(&entry->key, addr, size);
    if (rc == 0)
        *out = entry;
    else
        free(entry);
    return rc;
}

static int look_up(struct regcache *cache, struct regcache_entry **out, const void *addr,
                   size_t size)
{
    struct regcache_entry **slot = slot_of(cache, addr, size);
    const bool current = fabosd_memmon_drain_range(cache->mon, addr, size, released, cache) >= 0;
    if (current && holds(*slot, addr, size)) {
        (*slot)->users++;
        *out = *slot;
        return REGCACHE_HIT;
    }

    const bool watched = current && fabosd_memmon_watch(cache->mon, addr, size) == 0;
    const int rc = pin(cache, out, addr, size);
    if (!watched)
        return rc != 0 ? rc : REGCACHE_BYPASS;
    if (rc != 0) {
        (void)fabosd_memmon_unwatch(cache->mon, addr, size);
        return rc;
    }
    evict(cache, slot);
    *slot = *out;
    (*slot)->users++;
    return REGCACHE_MISS;
}

int regcache_get(struct regcache *cache, struct regcache_entry **out, const void *addr, size_t size)
{
    (void)pthread_mutex_lock(&cache->lock);
    const int rc = look_up(cache, out, addr, size);
    (void)pthread_mutex_unlock(&cache->lock);
    return rc;
}

void regcache_put(struct regcache *cache, struct regcache_entry *entry)
{
    (void)pthread_mutex_lock(&cache->lock);
    drop_user(cache, entry);
    (void)pthread_mutex_unlock(&cache->lock);
}

int regcache_open(struct regcache **out, struct fabosd_memmon *mon,
                  const struct regcache_device *device)
{
    struct regcache *cache = calloc(1, sizeof *cache);
    if (cache == NULL)
        return -ENOMEM;
    cache->mon = mon;
    cache->device = device;
    const int rc = -pthread_mutex_init(&cache->lock, NULL);
    if (rc == 0)
        *out = cache;
    else
        free(cache);
    return rc;
}

void regcache_close(struct regcache *cache)
{
    evict_all(cache);
    (void)pthread_mutex_destroy(&cache->lock);
    free(cache);
}
