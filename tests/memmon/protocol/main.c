/* Puts a registration cache under stress, and fails if it ever serves a stale entry.
 *
 *   memmon_stress [LOOKUPS]
 *
 * FABOSD_MEMMON_UFFD and FABOSD_MEMMON_HOOKS choose the backend.
 */
#include "stress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LOOKUPS = 1000000000
};

static int fail(int rc, const char *what)
{
    (void)fprintf(stderr, "memmon_stress: cannot %s: %s\n", what, strerror(-rc));
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    char *end = NULL;
    const long long lookups = strtoll(argc > 1 ? argv[1] : "1000000", &end, 10);
    if (argc > 2 || *end != '\0' || lookups < 1 || lookups > MAX_LOOKUPS) {
        (void)fprintf(stderr, "usage: memmon_stress [LOOKUPS], from 1 to %d\n", MAX_LOOKUPS);
        return 2;
    }

    struct fabosd_memmon *mon = NULL;
    int rc =
        fabosd_memmon_open(&mon, &(struct fabosd_memmon_opts){.flags = FABOSD_MEMMON_BY_RANGE});
    if (rc != 0)
        return fail(rc, "open a memory monitor (FABOSD_LOG=info tells why)");
    const char *backend = fabosd_memmon_backend(mon) == FABOSD_MEMMON_UFFD ? "uffd" : "hooks";
    struct stress_counts counts = {0};
    rc = stress_run(&counts, mon, (uint64_t)lookups);
    fabosd_memmon_close(mon);
    if (rc != 0)
        return fail(rc, "finish");

    printf("%s: %" PRIu64 " releases, %" PRIu64 " hits, %" PRIu64 " misses, %" PRIu64
           " bypasses, %" PRIu64 " stale hits\n",
           backend, counts.releases, counts.hits, counts.misses, counts.bypasses,
           counts.stale_hits);
    return counts.stale_hits == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
