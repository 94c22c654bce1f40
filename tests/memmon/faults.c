/* Each call that the monitor makes fails in turn. */
#include "support/faults.h"
#include "memmon/support.h"
#include "support/wrap.h"

#include <stdatomic.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
WRAP(int, close, (int a), (a), NULL, -1)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static atomic_int countdown;

static int fail_one(const char *call, const char *path)
{
    (void)path;
    /* Those that cannot fail an open or a watch. */
    const char *const spared[] = {"read", "write", "munmap", "close"};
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

static _Thread_local bool is_tester;

static int fail_test_in_reader(const char *call, const char *path)
{
    (void)path;
    if (!is_tester)
        test_fail(__FILE__, __LINE__, call);
    return 0;
}

/* A tracer or a socket library may wrap them, and take a lock that a releasing thread holds. */
TEST(releases_wait_for_no_call_that_can_be_wrapped)
{
    struct fabosd_memmon *mon = open_monitor();
    char *page = map_pages(1);
    is_tester = true;
    fault_set_hook(fail_test_in_reader);
    for (int round = 0; round < 2; round++) {
        CHECK_OK(fabosd_memmon_watch(mon, page, 1));
        release(mon, page, PAGE);
        CHECK_REPORTS(mon, page, 1);
    }
    fabosd_memmon_close(mon);
    fault_stop();
}
