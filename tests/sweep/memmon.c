/* The memory monitor and the registration cache, on the backend that the variant names. */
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

static int pinned;

static int pin(void *arg, void *addr, size_t size, uint32_t access, void **handle)
{
    (void)arg, (void)size, (void)access;
    *handle = addr;
    pinned++;
    return 0;
}

static void unpin(void *arg, void *handle)
{
    (void)arg, (void)handle;
    CHECK(pinned-- > 0);
}

static void use(struct fabosd_regcache *cache, char *addr, size_t size)
{
    const struct fabosd_region *region;
    struct fabosd_regcache_stats stats;
    CHECK_OK(TRY_OUT(region, fabosd_regcache_get(&region, cache, addr, size, 0)));
    CHECK(region->handle == addr);
    TRY_VOID(fabosd_regcache_put(cache, region));
    TRY_VOID(fabosd_regcache_stats(&stats, cache));
    CHECK_EQ(pinned, stats.entries);
}

TEST(registration_cache)
{
    struct fabosd_regcache_opts options = {.pin = pin, .unpin = unpin, .max_entries = 1};
    struct fabosd_regcache *cache = NULL;
    const size_t page = fabosd_page_size();
    options.max_bytes = page;
    choose_backend();
    options.monitor = opts;
    if (fabosd_regcache_open(&cache, &options) != 0)
        test_skip("this backend does not work here");
    fabosd_regcache_close(cache);
    while (sweep_next()) {
        char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
        CHECK(pages != MAP_FAILED);
        CHECK_OK(TRY_OUT(cache, fabosd_regcache_open(&cache, &options)));
        use(cache, pages, page);
        use(cache, pages, page);
        use(cache, pages + page, page);
        use(cache, pages, 2 * page);
        CHECK_OK(TRY(fabosd_regcache_report(cache, pages, 2 * page)));
        CHECK_OK(TRY(fabosd_regcache_flush(cache, FABOSD_REGCACHE_ALL)));
        TRY_VOID(fabosd_regcache_close(cache));
        CHECK_EQ(pinned, 0);
        CHECK_OK(munmap(pages, 2 * page));
    }
}
