/* Threads map, look up and release buffers, and so take over each other's addresses. Every buffer
 * carries a stamp of its own, which the pretended device takes as the key. A hit is stale if its
 * key is not the stamp that the buffer has now. */
#ifndef REGCACHE_STRESS_H
#define REGCACHE_STRESS_H

#include <fabosd.h>

struct stress_counts {
    uint64_t hits, misses, bypasses, stale_hits, releases;
};

/* Makes at least `lookups` look-ups, and adds to `counts`. Returns 0 or -errno. */
int stress_run(struct stress_counts *counts, struct fabosd_memmon *mon, uint64_t lookups);

#endif
