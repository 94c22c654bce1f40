/* Watching close to the kernel's limit on mappings. */
#include "memmon/kernel.h"
#include "memmon/support.h"

/* Once written to and registered, these never merge. Unwatched, they are a single mapping. */
TEST(watches_are_refused_before_mappings_run_out)
{
    int64_t limit = 0;
    CHECK_OK(fabosd_file_read_int(&limit, "/proc/sys/vm", "max_map_count"));
    if (limit > 100000)
        test_skip("needs the default vm.max_map_count");
    struct fabosd_memmon *mon = open_monitor();
    char *known = map_pages(1);
    CHECK_OK(fabosd_memmon_watch(mon, known, 1));

    /* Most of the way is taken quickly, by splitting one mapping. */
    const size_t stripes = (size_t)limit * 7 / 20;
    char *striped = map_pages(2 * stripes);
    for (size_t i = 0; i < stripes; i++)
        CHECK_OK(mprotect(striped + 2 * i * PAGE, PAGE, PROT_READ));

    int rc = 0;
    char *page = NULL;
    while (rc == 0) {
        page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(page != MAP_FAILED);
        *page = 1;
        rc = fabosd_memmon_watch(mon, page, 1);
    }
    CHECK_EQ(rc, -ENOSPC);
    CHECK(count_mappings(NULL, SIZE_MAX) < limit * 4 / 5);
    CHECK_OK(fabosd_memmon_watch(mon, known, 2));

    CHECK_OK(munmap(striped, 2 * stripes * PAGE));
    for (int64_t tries = 0; fabosd_memmon_watch(mon, page, 1) != 0; tries++)
        CHECK(tries <= limit / 64);
    fabosd_memmon_close(mon);
}
