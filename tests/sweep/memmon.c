/* The memory monitor, on the backend that the variant names. */
#include "sweep/sweep.h"

#include <string.h>
#include <sys/mman.h>

static struct fabosd_memmon_opts opts;

static void choose_backend(void)
{
    opts.backend = strcmp(test_variant(), "uffd") == 0    ? FABOSD_MEMMON_UFFD
                   : strcmp(test_variant(), "hooks") == 0 ? FABOSD_MEMMON_HOOKS
                                                          : FABOSD_MEMMON_MANUAL;
}

static void note(void *arg, void *addr, size_t size)
{
    (void)size;
    *(void **)arg = addr;
}

static void watch_and_release(struct fabosd_memmon *mon)
{
    const size_t size = fabosd_page_size();
    void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    CHECK(page != MAP_FAILED);
    CHECK_OK(TRY_AND(sweep_nothing, fabosd_memmon_watch(mon, page, 1),
                     fabosd_memmon_unwatch(mon, page, 1) == -ENOENT));
    CHECK_OK(TRY(fabosd_memmon_watch(mon, page, size)));
    CHECK_OK(TRY(fabosd_memmon_unwatch(mon, page, 1)));
    CHECK_OK(munmap(page, size));
    if (opts.backend == FABOSD_MEMMON_MANUAL)
        CHECK_OK(TRY(fabosd_memmon_report(mon, page, size)));

    void *reported = NULL;
    int64_t rc;
    do {
        rc = TRY(fabosd_memmon_drain(mon, note, &reported));
    } while (rc == -EAGAIN);
    CHECK(rc >= 0 && reported == page);
    CHECK_OK(TRY(fabosd_memmon_drain_range(mon, page, size, note, &reported)));
}

static void open_and_close(void *arg)
{
    struct fabosd_memmon *mon;
    (void)arg;
    CHECK_OK(TRY_OUT(mon, fabosd_memmon_open(&mon, &opts)));
    fabosd_memmon_close(mon);
}

TEST(monitor)
{
    struct fabosd_memmon *mon = NULL;
    /* A process's first open does more than the others. */
    opts.backend = FABOSD_MEMMON_MANUAL;
    while (sweep_next())
        child_finish(child_start(open_and_close, NULL));

    choose_backend();
    if (fabosd_memmon_open(&mon, &opts) != 0)
        test_skip("this backend does not work here");
    fabosd_memmon_close(mon);
    while (sweep_next()) {
        CHECK_OK(TRY_OUT(mon, fabosd_memmon_open(&mon, &opts)));
        watch_and_release(mon);
        TRY_VOID(fabosd_memmon_close(mon));
    }
    opts.flags = FABOSD_MEMMON_BY_RANGE | FABOSD_MEMMON_EXACT;
    while (opts.backend == FABOSD_MEMMON_UFFD && sweep_next()) {
        CHECK_OK(TRY_OUT(mon, fabosd_memmon_open(&mon, &opts)));
        watch_and_release(mon);
        TRY_VOID(fabosd_memmon_close(mon));
    }
}
