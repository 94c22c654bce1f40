/* The stress test of protocol/. */
#include "memmon/support.h"
#include "stress.h"

TEST(cache_serves_no_stale_entry)
{
    struct fabosd_memmon *mon = open_monitor();
    struct stress_counts counts = {0};
    const int64_t deadline = fabosd_clock_ns() + PATIENCE;
    while (counts.hits < (uint64_t)test_rounds(10000)) {
        CHECK_OK(stress_run(&counts, mon, (uint64_t)test_rounds(20000)));
        CHECK(fabosd_clock_ns() < deadline);
    }
    CHECK_EQ(counts.stale_hits, 0);
    fabosd_memmon_close(mon);
}
