/* A drain on another thread, in the middle of a watch. */
#include "support/faults.h"
#include "support/test.h"

#include <string.h>
#include <sys/mman.h>

static struct fabosd_memmon *mon;
static void *page;

static void ignore(void *arg, void *addr, size_t size)
{
    (void)arg;
    (void)addr;
    (void)size;
}

/* As a neighbour's free() does, this takes the page's mark. */
static int release_and_drain(const char *call, const char *path)
{
    (void)path;
    if (strcmp(call, "malloc") == 0) {
        (void)madvise(page, 1, -1);
        CHECK_OK(fabosd_memmon_drain(mon, ignore, NULL));
    }
    return 0;
}

TEST(a_drain_during_a_watch_loses_no_later_release)
{
    CHECK_OK(
        fabosd_memmon_open(&mon, &(struct fabosd_memmon_opts){.backend = FABOSD_MEMMON_HOOKS}));
    page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0);
    CHECK(page != MAP_FAILED);
    fault_set_hook(release_and_drain);
    CHECK_OK(fabosd_memmon_watch(mon, page, 1));
    (void)fault_stop();
    CHECK_OK(munmap(page, 1));
    CHECK_EQ(fabosd_memmon_drain(mon, ignore, NULL), 1);
    fabosd_memmon_close(mon);
}
