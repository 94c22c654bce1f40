/* The stress test of protocol/ at full length. */
#include "memmon/support.h"
#include "stress.h"

#include <inttypes.h>
#include <stdio.h>

TEST(million_look_ups_serve_no_stale_entry)
{
    struct fabosd_memmon *mon = open_monitor_with(FABOSD_MEMMON_BY_RANGE);
    struct stress_counts counts = {0};
    CHECK_OK(stress_run(&counts, mon, 1000000));
    printf("%" PRIu64 " hits, %" PRIu64 " bypasses\n", counts.hits, counts.bypasses);
    CHECK(counts.hits > 0);
    CHECK_EQ(counts.stale_hits, 0);
    fabosd_memmon_close(mon);
}
