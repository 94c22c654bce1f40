/* Many watches, and an application that must go on working beside them. */
#include "memmon/kernel.h"
#include "memmon/support.h"

#include <stdlib.h>

enum {
    RANGES = 100000
};

static void *allocate(void *arg)
{
    char *volatile block = malloc(64 * MIB);
    CHECK(block != NULL);
    free(block);
    return arg;
}

static void check_application_works(void)
{
    pthread_t threads[8];
    allocate(NULL);
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK_OK(pthread_create(&threads[i], NULL, allocate, NULL));
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK_OK(pthread_join(threads[i], NULL));
    CHECK(mremap(map_pages(2), 2 * PAGE, 64 * PAGE, MREMAP_MAYMOVE) != MAP_FAILED);
}

/* Exact ranges would make 200,000 mappings of this one. */
TEST(hundred_thousand_watches_leave_the_application_working)
{
    struct fabosd_memmon *mon = open_monitor();
    const size_t half = (size_t)test_rounds(RANGES / 2);
    const size_t size = 4 * half * PAGE;
    char *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(pages != MAP_FAILED);
    for (size_t i = 0; i < 2 * half; i++)
        CHECK_OK(fabosd_memmon_watch(mon, pages + 2 * i * PAGE, PAGE));
    check_application_works();
    CHECK(count_mappings(pages, size) <= 1);
    CHECK(mremap(pages, size, size / 2, 0) == pages);
    CHECK_EQ(drained(mon).count, half);
    CHECK(mremap(pages, size / 2, size / 2 + PAGE, MREMAP_MAYMOVE) != MAP_FAILED);
    fabosd_memmon_close(mon);
}

/* Without a bound on exact ranges, these too would make 200,000 mappings. */
TEST(hundred_thousand_heap_watches_leave_the_application_working)
{
    static char *blocks[RANGES];
    struct fabosd_memmon *mon = open_monitor_with(FABOSD_MEMMON_BY_RANGE);
    const size_t count = (size_t)test_rounds(RANGES);
    const int before = count_mappings(NULL, SIZE_MAX);
    for (size_t i = 0; i < count; i++) {
        blocks[i] = malloc(2 * PAGE);
        CHECK(blocks[i] != NULL);
    }
    for (size_t i = 0; i < count; i++) /* in an order that leaves gaps everywhere */
        CHECK_OK(fabosd_memmon_watch(mon, blocks[i * 7919 % count], 1));
    check_application_works();
    CHECK(count_mappings(NULL, SIZE_MAX) < before + 2500);
    for (size_t i = 0; i < count; i++) {
        CHECK_OK(fabosd_memmon_unwatch(mon, blocks[i * 7907 % count], 1));
        if (i == count / 2)
            CHECK(count_mappings(NULL, SIZE_MAX) < before + 2500);
    }
    CHECK(!is_taken(blocks[count / 2] - (uintptr_t)blocks[count / 2] % PAGE));
    for (size_t i = 0; i < count; i++)
        free(blocks[i]);
    fabosd_memmon_close(mon);
}

static void *watch_blocks(void *mon)
{
    const int count = test_rounds(RANGES / 5);
    void **last = NULL;
    for (int i = 0; i < count; i++) {
        void **block = malloc(1000);
        CHECK(block != NULL);
        *block = last;
        last = block;
        CHECK_OK(fabosd_memmon_watch(mon, block, 1000));
    }
    check_application_works();
    CHECK(count_mappings(NULL, SIZE_MAX) < 2000);
    while (last != NULL) {
        void **block = last;
        last = *block;
        free(block);
    }
    return NULL;
}

TEST(watched_heaps_keep_growing)
{
    struct fabosd_memmon *mon = open_monitor();
    pthread_t thread;
    CHECK_OK(pthread_create(&thread, NULL, watch_blocks, mon));
    CHECK_OK(pthread_join(thread, NULL));
    fabosd_memmon_close(mon);
}
