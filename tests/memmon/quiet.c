/* The check without a lock, which the library's own cache makes, on every backend. */
#include "core/memmon/memmon.h"
#include "memmon/support.h"

#include <sched.h>
#include <stdatomic.h>

struct entry {
    struct fabosd_memmon *mon;
    char *page;
    uint32_t lanes;
    atomic_bool valid;
};

static void watch_entry(struct entry *entry)
{
    entry->valid = true;
    CHECK_OK(fabosd__memmon_watch_in_lanes(entry->mon, entry->page, PAGE, &entry->lanes));
}

static bool is_quiet(const struct entry *entry)
{
    return fabosd__memmon_is_quiet(entry->mon, entry->page, PAGE, entry->lanes);
}

static void drop_entry(void *arg, void *addr, size_t size)
{
    struct entry *entry = arg;
    CHECK(addr == entry->page && size == PAGE && !is_quiet(entry));
    entry->valid = false;
}

static void check_not_quiet(void *entry)
{
    CHECK(!is_quiet(entry));
}

TEST(range_is_not_quiet_from_its_release_until_the_callback_has_returned)
{
    struct fabosd_memmon *mon = open_monitor_with(FABOSD_MEMMON_BY_RANGE);
    struct entry kept = {.mon = mon, .page = map_pages(1)};
    struct entry gone = {.mon = mon, .page = map_pages(1)};
    watch_entry(&kept);
    for (int by_owner = 0; by_owner <= 1; by_owner++) {
        watch_entry(&gone);
        CHECK(is_quiet(&kept) && is_quiet(&gone));
        if (by_owner)
            CHECK_OK(fabosd_memmon_report(mon, gone.page, 1));
        else
            release(mon, gone.page, PAGE);
        CHECK(!is_quiet(&gone));
        if (!by_owner && fabosd_memmon_backend(mon) != FABOSD_MEMMON_MANUAL)
            CHECK(is_quiet(&kept));
        while (gone.valid)
            (void)fabosd_memmon_drain_range(mon, gone.page, PAGE, drop_entry, &gone);
        CHECK(is_quiet(&kept));
    }
    child_finish(child_start(check_not_quiet, &kept));
    fabosd_memmon_close(mon);
}

static atomic_bool stop;

static void invalidate(void *entry, void *addr, size_t size)
{
    (void)addr;
    (void)size;
    ((struct entry *)entry)->valid = false;
}

static void *drain_until_stopped(void *arg)
{
    struct entry *entry = arg;
    for (; !stop; (void)sched_yield())
        (void)fabosd_memmon_drain(entry->mon, invalidate, entry);
    return NULL;
}

TEST(drain_on_another_thread_never_makes_a_stale_entry_look_quiet)
{
    struct entry entry = {.mon = open_monitor_with(FABOSD_MEMMON_BY_RANGE), .page = map_pages(1)};
    pthread_t thread;
    CHECK_OK(pthread_create(&thread, NULL, drain_until_stopped, &entry));
    for (int round = test_rounds(500); round > 0; round--) {
        watch_entry(&entry);
        release(entry.mon, entry.page, PAGE);
        for (unsigned tries = 1; !is_quiet(&entry); tries++) {
            if (tries % 16 == 0)
                (void)sched_yield();
        }
        CHECK(!entry.valid);
    }
    stop = true;
    CHECK_OK(pthread_join(thread, NULL));
    fabosd_memmon_close(entry.mon);
}
