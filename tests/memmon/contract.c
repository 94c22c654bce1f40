/* What every backend promises. */
#include "memmon/support.h"

TEST(release_is_reported_once_as_it_was_watched)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(3);
    CHECK_OK(fabosd_memmon_watch(mon, pages + 7, 2 * PAGE));
    CHECK_QUIET(mon);
    release(mon, pages + 2 * PAGE, PAGE);
    CHECK_REPORTS(mon, pages + 7, 2 * PAGE);
    release(mon, pages, 3 * PAGE);
    CHECK_QUIET(mon);
    CHECK_EQ(fabosd_memmon_unwatch(mon, pages + 7, 2 * PAGE), -ENOENT);
    fabosd_memmon_close(mon);
}

TEST(release_of_a_neighbour_leaves_the_watch)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(3);
    CHECK_OK(fabosd_memmon_watch(mon, pages + PAGE, PAGE));
    release(mon, pages, PAGE);
    release(mon, pages + 2 * PAGE, PAGE);
    CHECK_QUIET(mon);
    release(mon, pages + PAGE, PAGE);
    CHECK_REPORTS(mon, pages + PAGE, PAGE);
    fabosd_memmon_close(mon);
}

TEST(replaced_pages_can_be_watched_again)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(3);
    for (size_t round = 0; round < 9; round++) {
        char *page = pages + round % 3 * PAGE;
        CHECK_OK(fabosd_memmon_watch(mon, page, 1));
        release(mon, page, PAGE);
        CHECK_REPORTS(mon, page, 1);
    }
    fabosd_memmon_close(mon);
}

TEST(overlapping_and_repeated_watches_each_count)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(3);
    for (int i = 0; i < 3; i++)
        CHECK_OK(fabosd_memmon_watch(mon, pages, 2 * PAGE));
    CHECK_OK(fabosd_memmon_watch(mon, pages + PAGE, 2 * PAGE));
    CHECK_OK(fabosd_memmon_watch(mon, pages, 3 * PAGE));
    CHECK_OK(fabosd_memmon_unwatch(mon, pages, 2 * PAGE));
    CHECK_OK(fabosd_memmon_unwatch(mon, pages, 3 * PAGE));
    CHECK_EQ(fabosd_memmon_unwatch(mon, pages, PAGE), -ENOENT);

    release(mon, pages + PAGE, PAGE);
    const struct reports reports = drained(mon);
    CHECK_EQ(reports.count, 3);
    CHECK_EQ(times_reported(&reports, pages, 2 * PAGE), 2);
    CHECK_EQ(times_reported(&reports, pages + PAGE, 2 * PAGE), 1);
    fabosd_memmon_close(mon);
}

TEST(unwatch_and_close_spare_the_watch_of_another_handle)
{
    struct fabosd_memmon *first = open_monitor();
    struct fabosd_memmon *second = open_monitor();
    char *pages = map_pages(2);
    for (size_t i = 0; i < 2; i++) {
        CHECK_OK(fabosd_memmon_watch(first, pages + i * PAGE, PAGE));
        CHECK_OK(fabosd_memmon_watch(second, pages + i * PAGE, PAGE));
    }
    CHECK_OK(fabosd_memmon_unwatch(first, pages, PAGE));
    release(second, pages, PAGE);
    CHECK_QUIET(first);
    CHECK_REPORTS(second, pages, PAGE);

    fabosd_memmon_close(first);
    release(second, pages + PAGE, PAGE);
    CHECK_REPORTS(second, pages + PAGE, PAGE);
    fabosd_memmon_close(second);
}

TEST(range_over_several_mappings_is_watched_in_each)
{
    struct fabosd_memmon *mon = open_monitor();
    for (size_t part = 0; part < 3; part++) {
        char *pages = map_pages(3);
        CHECK_OK(mprotect(pages + PAGE, PAGE, PROT_READ));
        CHECK_OK(fabosd_memmon_watch(mon, pages + PAGE - 1, PAGE + 2));
        release(mon, pages + part * PAGE, PAGE);
        CHECK_REPORTS(mon, pages + PAGE - 1, PAGE + 2);
    }
    fabosd_memmon_close(mon);
}

TEST(owner_reports_to_the_byte)
{
    struct fabosd_memmon *mon = open_monitor();
    char *page = map_pages(1);
    CHECK_OK(fabosd_memmon_watch(mon, page + 10, 10));
    CHECK_OK(fabosd_memmon_report(mon, page, 10));
    CHECK_OK(fabosd_memmon_report(mon, page + 20, 10));
    CHECK_OK(fabosd_memmon_report(mon, page + 15, 0));
    CHECK_QUIET(mon);
    CHECK_OK(fabosd_memmon_report(mon, page + 19, 1));
    CHECK_EQ(fabosd_memmon_unwatch(mon, page + 10, 10), -ENOENT);
    CHECK_REPORTS(mon, page + 10, 10);

    CHECK_OK(fabosd_memmon_watch(mon, page, 1));
    CHECK_OK(fabosd_memmon_report(mon, NULL, SIZE_MAX));
    CHECK_REPORTS(mon, page, 1);
    fabosd_memmon_close(mon);
}

TEST(changed_holds_from_a_release_to_the_drain)
{
    struct fabosd_memmon *mon = open_monitor();
    char *page = map_pages(1);
    for (int by_owner = 0; by_owner < 2; by_owner++) {
        CHECK_OK(fabosd_memmon_watch(mon, page, PAGE));
        CHECK_QUIET(mon);
        CHECK(!fabosd_memmon_changed(mon));
        if (by_owner)
            CHECK_OK(fabosd_memmon_report(mon, page, PAGE));
        else
            release(mon, page, PAGE);
        CHECK(fabosd_memmon_changed(mon));
        CHECK_REPORTS(mon, page, PAGE);
    }
    fabosd_memmon_close(mon);
}

TEST(drain_for_a_range_reports_its_release_and_refuses_one_that_wraps)
{
    struct fabosd_memmon *mon = open_monitor();
    struct reports reports = {0};
    char *pages = map_pages(2);
    CHECK_OK(fabosd_memmon_watch(mon, pages, 2 * PAGE));
    CHECK_OK(fabosd_memmon_drain_range(mon, pages, 1, note_report, &reports));
    release(mon, pages + PAGE, PAGE);
    CHECK_EQ(fabosd_memmon_drain_range(mon, pages, SIZE_MAX, note_report, &reports), -EOVERFLOW);
    while (fabosd_memmon_drain_range(mon, pages, 1, note_report, &reports) == -EAGAIN)
        continue;
    CHECK_EQ(times_reported(&reports, pages, 2 * PAGE), 1);
    fabosd_memmon_close(mon);
}

TEST(bad_range_is_refused_with_its_cause)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(3);
    CHECK_OK(munmap(pages + PAGE, PAGE));
    CHECK_EQ(fabosd_memmon_watch(mon, pages + PAGE, 1), -EFAULT);
    CHECK_EQ(fabosd_memmon_watch(mon, pages, PAGE + 1), -EFAULT);
    CHECK_EQ(fabosd_memmon_watch(mon, pages, 3 * PAGE), -EFAULT);
    CHECK_EQ(fabosd_memmon_watch(mon, NULL, 1), -EFAULT);
    CHECK_EQ(fabosd_memmon_watch(mon, NULL, SIZE_MAX), -EFAULT);
    CHECK_EQ(fabosd_memmon_watch(mon, pages, 0), -EINVAL);
    CHECK_EQ(fabosd_memmon_watch(mon, pages, SIZE_MAX), -EOVERFLOW);
    CHECK_EQ(fabosd_memmon_report(mon, pages, SIZE_MAX), -EOVERFLOW);
    CHECK_EQ(fabosd_memmon_unwatch(mon, pages, SIZE_MAX), -ENOENT);
    release(mon, pages, PAGE);
    CHECK_QUIET(mon);
    fabosd_memmon_close(mon);
    fabosd_memmon_close(NULL);
}

struct reentry {
    struct fabosd_memmon *mon;
    char *pages;
};

static void call_back_in(void *arg, void *addr, size_t size)
{
    const struct reentry *state = arg;
    CHECK_EQ(fabosd_memmon_drain(state->mon, call_back_in, arg), -EBUSY);
    CHECK_EQ(fabosd_memmon_unwatch(state->mon, addr, size), -ENOENT);
    CHECK_OK(fabosd_memmon_watch(state->mon, addr, size));
    CHECK_OK(fabosd_memmon_unwatch(state->mon, state->pages + 2 * PAGE, PAGE));
    release(state->mon, state->pages + PAGE, 2 * PAGE);
}

TEST(callback_may_release_memory_and_call_back_in)
{
    struct reentry state = {open_monitor(), map_pages(3)};
    for (size_t i = 0; i < 3; i++)
        CHECK_OK(fabosd_memmon_watch(state.mon, state.pages + i * PAGE, PAGE));
    release(state.mon, state.pages, PAGE);
    int rc = -EAGAIN;
    while (rc == -EAGAIN)
        rc = fabosd_memmon_drain(state.mon, call_back_in, &state);
    CHECK_EQ(rc, 1);
    CHECK_REPORTS(state.mon, state.pages + PAGE, PAGE);
    release(state.mon, state.pages, PAGE);
    CHECK_REPORTS(state.mon, state.pages, PAGE);
    fabosd_memmon_close(state.mon);
}

static void use_in_child(void *arg)
{
    const struct reentry *parent = arg;
    struct reports reports = {0};
    CHECK_EQ(fabosd_memmon_watch(parent->mon, parent->pages, 1), -ECHILD);
    CHECK_EQ(fabosd_memmon_unwatch(parent->mon, parent->pages, 1), -ECHILD);
    CHECK_EQ(fabosd_memmon_report(parent->mon, parent->pages, 1), -ECHILD);
    CHECK_EQ(fabosd_memmon_drain(parent->mon, note_report, &reports), -ECHILD);
    if (!MAY_START_THREADS_AFTER_FORK) {
        fabosd_memmon_close(parent->mon);
        return;
    }
    struct fabosd_memmon *own = open_monitor();
    CHECK_OK(fabosd_memmon_watch(own, parent->pages, 1));
    fabosd_memmon_close(parent->mon);
    release(own, parent->pages, PAGE);
    CHECK_REPORTS(own, parent->pages, 1);
    fabosd_memmon_close(own);
}

TEST(forked_child_is_refused_and_may_open_its_own)
{
    struct reentry state = {open_monitor(), map_pages(1)};
    CHECK_OK(fabosd_memmon_watch(state.mon, state.pages, 1));
    child_finish(child_start(use_in_child, &state));
    CHECK_QUIET(state.mon);
    release(state.mon, state.pages, PAGE);
    CHECK_REPORTS(state.mon, state.pages, 1);
    fabosd_memmon_close(state.mon);
}

enum {
    MODEL_PAGES = 16,
    MODEL_WATCHES = 12
};

struct model {
    char *pages;
    struct {
        size_t first, count; /* in pages; no count, no watch */
    } watches[MODEL_WATCHES];
};

static void check_release(struct fabosd_memmon *mon, struct model *model, size_t first,
                          size_t count)
{
    release(mon, model->pages + first * PAGE, count * PAGE);
    const struct reports reports = drained(mon);
    int expected = 0;
    for (size_t i = 0; i < MODEL_WATCHES; i++) {
        const size_t start = model->watches[i].first;
        const size_t length = model->watches[i].count;
        if (length > 0 && start < first + count && first < start + length) {
            CHECK(times_reported(&reports, model->pages + start * PAGE, length * PAGE) > 0);
            model->watches[i].count = 0;
            expected++;
        }
    }
    CHECK_EQ(reports.count, expected);
}

TEST(reports_follow_a_model_while_mappings_split_and_merge)
{
    struct fabosd_memmon *mon = open_monitor();
    struct model model = {.pages = map_pages(MODEL_PAGES)};
    uint64_t seed = 7;
    for (int step = test_rounds(2000); step > 0; step--) {
        const size_t count = 1 + random_below(&seed, 4);
        const size_t first = random_below(&seed, (uint32_t)(MODEL_PAGES - count + 1));
        const uint32_t i = random_below(&seed, MODEL_WATCHES);
        const uint32_t action = random_below(&seed, 4);
        char *addr = model.pages + first * PAGE;
        if (action == 0) {
            check_release(mon, &model, first, count);
        } else if (action == 1) {
            CHECK_OK(mprotect(addr, count * PAGE, i % 2 ? PROT_READ : PROT_READ | PROT_WRITE));
        } else if (model.watches[i].count == 0) {
            CHECK_OK(fabosd_memmon_watch(mon, addr, count * PAGE));
            model.watches[i].first = first;
            model.watches[i].count = count;
        } else {
            CHECK_OK(fabosd_memmon_unwatch(mon, model.pages + model.watches[i].first * PAGE,
                                           model.watches[i].count * PAGE));
            model.watches[i].count = 0;
        }
    }
    check_release(mon, &model, 0, MODEL_PAGES);
    fabosd_memmon_close(mon);
}
