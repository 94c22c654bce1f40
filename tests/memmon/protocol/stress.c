#include "stress.h"
#include "regcache.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum {
    THREADS = 4,
    LOOKUPS_PER_BUFFER = 16
};

struct worker {
    pthread_t thread;
    struct fabosd_memmon *mon;
    struct regcache *cache;
    uint64_t buffers;
    struct stress_counts counts;
    int rc;
};

static _Atomic uint64_t last_stamp;

static int pin(uint64_t *key, const void *addr, size_t size)
{
    (void)size;
    memcpy(key, addr, sizeof *key);
    return 0;
}

static void unpin(uint64_t key)
{
    (void)key;
}

static int use_buffer(struct worker *worker, uint64_t *buffer, size_t size)
{
    *buffer = ++last_stamp;
    for (int i = 0; i < LOOKUPS_PER_BUFFER; i++) {
        struct regcache_entry *entry = NULL;
        const int outcome = regcache_get(worker->cache, &entry, buffer, size);
        if (outcome < 0)
            return outcome;
        worker->counts.hits += outcome == REGCACHE_HIT;
        worker->counts.misses += outcome == REGCACHE_MISS;
        worker->counts.bypasses += outcome == REGCACHE_BYPASS;
        worker->counts.stale_hits += entry->key != *buffer;
        regcache_put(worker->cache, entry);
        /* With fewer CPUs than threads, the release would stay in flight for all the rest. */
        if (outcome == REGCACHE_BYPASS)
            (void)sched_yield();
    }
    if (fabosd_memmon_backend(worker->mon) == FABOSD_MEMMON_MANUAL)
        return fabosd_memmon_report(worker->mon, buffer, size);
    return 0;
}

/* Every fourth buffer is mapped over the one before. The others take whatever address is free. */
static void *work(void *arg)
{
    struct worker *worker = arg;
    const size_t size = fabosd_page_size();
    void *buffer = NULL;
    for (uint64_t left = worker->buffers; left > 0 && worker->rc == 0; left--) {
        buffer = mmap(buffer, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | (buffer != NULL ? MAP_FIXED : 0), -1, 0);
        if (buffer == MAP_FAILED) {
            worker->rc = -errno;
            break;
        }
        worker->rc = use_buffer(worker, buffer, size);
        worker->counts.releases++;
        if (left % 4 != 0 || worker->rc != 0) {
            (void)munmap(buffer, size);
            buffer = NULL;
        }
    }
    return NULL;
}

static int finish(struct stress_counts *counts, const struct worker *worker)
{
    (void)pthread_join(worker->thread, NULL);
    counts->hits += worker->counts.hits;
    counts->misses += worker->counts.misses;
    counts->bypasses += worker->counts.bypasses;
    counts->stale_hits += worker->counts.stale_hits;
    counts->releases += worker->counts.releases;
    return worker->rc;
}

int stress_run(struct stress_counts *counts, struct fabosd_memmon *mon, uint64_t lookups)
{
    static const struct regcache_device device = {.pin = pin, .unpin = unpin};
    const uint64_t round = (uint64_t)THREADS * LOOKUPS_PER_BUFFER;
    struct regcache *cache = NULL;
    int rc = regcache_open(&cache, mon, &device);
    if (rc != 0)
        return rc;

    struct worker workers[THREADS];
    size_t started = 0;
    while (rc == 0 && started < THREADS) {
        workers[started] = (struct worker){
            .mon = mon, .cache = cache, .buffers = lookups / round + (lookups % round != 0)};
        rc = -pthread_create(&workers[started].thread, NULL, work, &workers[started]);
        started += rc == 0;
    }
    for (size_t i = 0; i < started; i++) {
        const int worker_rc = finish(counts, &workers[i]);
        rc = rc != 0 ? rc : worker_rc;
    }
    regcache_close(cache);
    return rc;
}
