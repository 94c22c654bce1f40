/* Shows that the stress test of protocol/ can fail, and that the probe is what saves it. */
#include "memmon/kernel.h"
#include "memmon/support.h"
#include "stress.h"

TEST(cache_serves_stale_entries_without_the_probe)
{
    struct fabosd_memmon *mon = open_monitor();
    struct stress_counts counts = {0};
    const int64_t deadline = fabosd_clock_ns() + PATIENCE;
    probe_is_blind = true;
    while (counts.stale_hits == 0) {
        CHECK_OK(stress_run(&counts, mon, 2000));
        CHECK(fabosd_clock_ns() < deadline);
    }
    fabosd_memmon_close(mon);
}
