/* Each call that the monitor makes fails in turn. */
#include "support/faults.h"
#include "memmon/support.h"

#include <stdatomic.h>
#include <string.h>

static atomic_int countdown;

static int fail_one(const char *call, const char *path)
{
    (void)path;
    /* The reader's calls, and those that cannot fail. */
    const char *const spared[] = {"poll", "read", "write", "munmap"};
    for (size_t i = 0; i < COUNT(spared); i++) {
        if (strcmp(call, spared[i]) == 0)
            return 0;
    }
    return countdown-- == 0 ? ENOMEM : 0;
}

TEST(any_failed_call_gives_its_error_or_a_working_watch)
{
    struct fabosd_memmon *mon = open_monitor();
    const struct fabosd_memmon_opts opts = {.backend = fabosd_memmon_backend(mon)};
    fabosd_memmon_close(mon);
    char *page = map_pages(1);
    const int fds = count_open_fds();
    int failures = 0;
    for (int skip = 0; countdown < 0 || skip == 0; skip++) {
        mon = NULL;
        countdown = skip;
        fault_set_hook(fail_one);
        int rc = fabosd_memmon_open(&mon, &opts);
        if (rc == 0)
            rc = fabosd_memmon_watch(mon, page, 1);
        fault_stop();
        CHECK(rc == 0 || rc == -ENOMEM);
        failures += rc != 0;
        if (mon != NULL) {
            release(mon, page, PAGE);
            CHECK_EQ(drained(mon).count, rc == 0);
        }
        fabosd_memmon_close(mon);
        CHECK_EQ(count_open_fds(), fds);
    }
    CHECK(failures >= 2);
}

TEST(report_and_drain_allocate_nothing)
{
    struct fabosd_memmon *mon = open_monitor();
    char *page = map_pages(1);
    CHECK_OK(fabosd_memmon_watch(mon, page, 1));
    fault_count("malloc");
    CHECK_OK(fabosd_memmon_report(mon, page, 1));
    CHECK_REPORTS(mon, page, 1);
    CHECK_EQ(fault_stop(), 0);
    fabosd_memmon_close(mon);
}
