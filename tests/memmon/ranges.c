/* The range table, against a plain array. */
#include "core/base/ranges.h"
#include "support/test.h"

enum {
    ENTRIES = 200
};

static struct fabosd__range entries[ENTRIES];
static bool present[ENTRIES];
static struct fabosd__ranges table;

static bool overlaps(const struct fabosd__range *range, uintptr_t start, uintptr_t end)
{
    return start < end && range->start < end && start < range->end;
}

static void check_equal(uintptr_t start, uintptr_t end)
{
    bool expected = false;
    for (size_t i = 0; i < ENTRIES; i++)
        expected |= present[i] && entries[i].start == start && entries[i].end == end;
    const struct fabosd__range *found = fabosd__ranges_equal(&table, start, end);
    CHECK_EQ(found != NULL, expected);
    CHECK(found == NULL ||
          (present[found - entries] && found->start == start && found->end == end));
}

static void check_take(uintptr_t start, uintptr_t end)
{
    struct fabosd__range *taken = NULL;
    bool met[ENTRIES] = {false};
    for (const struct fabosd__range *at = fabosd__ranges_overlap(&table, start, end); at != NULL;
         at = fabosd__ranges_next(at, start, end)) {
        CHECK(overlaps(at, start, end) && !met[at - entries]);
        met[at - entries] = true;
    }
    fabosd__ranges_take(&table, start, end, &taken);
    for (; taken != NULL; taken = taken->next) {
        CHECK(present[taken - entries] && met[taken - entries] && overlaps(taken, start, end));
        present[taken - entries] = false;
    }
    size_t left = 0;
    for (size_t i = 0; i < ENTRIES; i++) {
        CHECK(!present[i] || !overlaps(&entries[i], start, end));
        left += present[i];
    }
    CHECK_EQ(table.count, left);
}

static void run_model(uint64_t seed, uintptr_t base, uint32_t span)
{
    for (int step = test_rounds(10000); step > 0; step--) {
        const uintptr_t start = base + random_below(&seed, span);
        const uintptr_t end = start + 1 + random_below(&seed, step % 16 == 0 ? span : 4);
        const uint32_t i = random_below(&seed, ENTRIES);
        if (step % 8 == 0) {
            check_take(start, start + random_below(&seed, 4));
        } else if (present[i]) {
            check_equal(entries[i].start, entries[i].end);
            fabosd__ranges_remove(&table, &entries[i]);
            present[i] = false;
        } else {
            entries[i] = (struct fabosd__range){.start = start, .end = end};
            fabosd__ranges_add(&table, &entries[i]);
            present[i] = true;
        }
        check_equal(start, end);
    }
    check_take(0, UINTPTR_MAX);
    CHECK(table.root == NULL);
}

TEST(range_table_follows_a_model)
{
    run_model(1, 0, 8);
    run_model(2, 4096, 1000);
    run_model(3, UINTPTR_MAX - 199, 100);
}

TEST(range_table_stays_shallow_in_any_order)
{
    static struct fabosd__range many[1 << 14];
    for (uintptr_t stride = 0; stride < 2; stride++) {
        table = (struct fabosd__ranges){0};
        for (uintptr_t i = 0; i < COUNT(many); i++) {
            many[i] = (struct fabosd__range){.start = i * stride, .end = i * stride + 1};
            fabosd__ranges_add(&table, &many[i]);
        }
        size_t depths = 0;
        for (size_t i = 0; i < COUNT(many); i++) {
            for (const struct fabosd__range *at = &many[i]; at != NULL; at = at->parent)
                depths++;
        }
        /* A random tree of this size has a mean depth of 18. */
        CHECK(depths / COUNT(many) < 30);
    }
}
