/* What uffd takes from other monitors, and when it gives it back. */
#include "memmon/kernel.h"
#include "memmon/support.h"

#include <unistd.h>

static struct fabosd_memmon *open_exact(void)
{
    return open_backend(FABOSD_MEMMON_UFFD, FABOSD_MEMMON_EXACT);
}

TEST(mapping_goes_back_however_its_last_watch_ends)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(3);
    for (int way = 0; way < 4; way++) {
        struct fabosd_memmon *last = open_monitor();
        CHECK_OK(fabosd_memmon_watch(mon, pages, 1));
        CHECK_OK(fabosd_memmon_watch(last, pages + PAGE, 1));
        CHECK_OK(fabosd_memmon_unwatch(mon, pages, 1));
        CHECK(is_taken(pages) && is_taken(pages + 2 * PAGE));
        if (way == 0)
            CHECK_OK(fabosd_memmon_unwatch(last, pages + PAGE, 1));
        else if (way == 1)
            CHECK_OK(fabosd_memmon_report(last, pages + PAGE, 1));
        else if (way == 2)
            map_over(pages + PAGE, PAGE);
        if (way < 3)
            CHECK_EQ(drained(last).count, way > 0);
        else
            fabosd_memmon_close(last);
        CHECK(!is_taken(pages) && !is_taken(pages + PAGE) && !is_taken(pages + 2 * PAGE));
        CHECK_QUIET(mon);
        if (way < 3)
            fabosd_memmon_close(last);
    }
    fabosd_memmon_close(mon);
}

TEST(grown_or_moved_mapping_goes_back_whole)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(4);
    CHECK_OK(munmap(pages + 2 * PAGE, 2 * PAGE));
    CHECK_OK(fabosd_memmon_watch(mon, pages, 1));
    CHECK(mremap(pages, 2 * PAGE, 4 * PAGE, 0) == pages);
    CHECK_OK(fabosd_memmon_unwatch(mon, pages, 1));
    CHECK_EQ(count_mappings(pages, 4 * PAGE), 1);
    CHECK(!is_taken(pages + 3 * PAGE));

    char *to = map_pages(8);
    CHECK_OK(fabosd_memmon_watch(mon, pages, 1));
    CHECK(mremap(pages, 4 * PAGE, 8 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
    CHECK_REPORTS(mon, pages, 1);
    CHECK_EQ(count_mappings(to, 8 * PAGE), 1);
    CHECK(!is_taken(to) && !is_taken(to + 7 * PAGE));
    fabosd_memmon_close(mon);
}

TEST(refused_watch_takes_nothing)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(2);
    const int other = register_elsewhere(pages + PAGE, PAGE);
    CHECK_EQ(fabosd_memmon_watch(mon, pages, 2 * PAGE), -EBUSY);
    CHECK(!is_taken(pages) && is_taken(pages + PAGE));
    CHECK_OK(close(other));
    fabosd_memmon_close(mon);
}

/* After a release that sends no event, the monitor takes the pages for its own still. */
TEST(giving_back_spares_another_monitors_pages)
{
    struct fabosd_memmon *mon = open_exact();
    char *page = map_pages(1);
    CHECK_OK(fabosd_memmon_watch(mon, page, 1));
    attach_segment(page);
    map_over(page, PAGE);
    const int other = register_elsewhere(page, PAGE);
    (void)fabosd_memmon_unwatch(mon, page, 1);
    (void)drained(mon);
    CHECK(is_taken(page));
    CHECK_OK(close(other));
    fabosd_memmon_close(mon);
}

/* That is also why a debugger can stop such a thread. */
TEST(release_beside_exact_pages_does_not_wait_for_the_reader)
{
    struct fabosd_memmon *mon = open_exact();
    char *pages = map_pages(3);
    CHECK_OK(fabosd_memmon_watch(mon, pages + PAGE, PAGE));
    reader_is_held = true;
    CHECK_OK(madvise(pages, PAGE, MADV_DONTNEED));
    CHECK_OK(munmap(pages + 2 * PAGE, PAGE));
    reader_is_held = false;
    CHECK_QUIET(mon);
    fabosd_memmon_close(mon);
}

enum {
    MODEL_PAGES = 12,
    MODEL_WATCHES = 5
};

struct span {
    size_t first, count; /* in pages; no count, no watch */
};

static void check_taken(char *pages, const struct span *watches)
{
    for (size_t page = 0; page < MODEL_PAGES; page++) {
        bool watched = false;
        for (size_t i = 0; i < MODEL_WATCHES; i++)
            watched |= page - watches[i].first < watches[i].count;
        CHECK_EQ(is_taken(pages + page * PAGE), watched);
    }
}

TEST(exact_pages_are_taken_just_while_they_are_watched)
{
    struct fabosd_memmon *mon =
        open_backend(FABOSD_MEMMON_UFFD, FABOSD_MEMMON_EXACT | FABOSD_MEMMON_BY_RANGE);
    char *pages = map_pages(MODEL_PAGES);
    struct span watches[MODEL_WATCHES] = {{0}};
    uint64_t seed = 11;
    for (int step = test_rounds(500); step > 0; step--) {
        struct span *watch = &watches[random_below(&seed, MODEL_WATCHES)];
        const size_t count = 1 + random_below(&seed, 4);
        const size_t first = random_below(&seed, (uint32_t)(MODEL_PAGES - count + 1));
        if (step % 5 == 0) {
            map_over(pages + first * PAGE, count * PAGE);
            (void)drained(mon);
            for (watch = watches; watch < watches + MODEL_WATCHES; watch++) {
                if (watch->first < first + count && first < watch->first + watch->count)
                    watch->count = 0;
            }
        } else if (watch->count == 0) {
            CHECK_OK(fabosd_memmon_watch(mon, pages + first * PAGE, count * PAGE));
            *watch = (struct span){first, count};
        } else {
            CHECK_OK(fabosd_memmon_unwatch(mon, pages + watch->first * PAGE, watch->count * PAGE));
            watch->count = 0;
        }
        check_taken(pages, watches);
    }
    fabosd_memmon_close(mon);
}

TEST(moved_mapping_goes_back_after_a_long_time_without_a_watch)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(2);
    char *to = map_pages(2);
    CHECK_OK(fabosd_memmon_watch(mon, pages, 1));
    for (int i = 0; i < 5000; i++) { /* more than the ring holds */
        CHECK_OK(madvise(pages + PAGE, PAGE, MADV_DONTNEED));
        if (i % 1000 == 0)
            CHECK_QUIET(mon);
    }
    CHECK(mremap(pages, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
    CHECK_REPORTS(mon, pages, 1);
    CHECK(!is_taken(to));
    fabosd_memmon_close(mon);
}
