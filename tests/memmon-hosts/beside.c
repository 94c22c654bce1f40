/* The monitor in a process with a real host. That is Open MPI if it is linked, and UCX if LOAD_UCX
 * names its library. An allocator comes by LD_PRELOAD. */
#include "memmon/support.h"
#include "stress.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- The host ---- */

enum {
    UCM_EVENT_VM_UNMAPPED = 1 << 17
};

static atomic_int ucx_events;

static void count_ucx_event(int type, void *event, void *arg)
{
    (void)type;
    (void)event;
    (void)arg;
    ucx_events++;
}

/* As UCX's own cache subscribes. UCX must get its events too, whatever the monitor does. */
static void check_ucx_works(void *library)
{
    int (*subscribe)(int, int, void (*)(int, void *, void *), void *);
    *(void **)&subscribe = dlsym(library, "ucm_set_event_handler");
    CHECK(subscribe != NULL);
    const char *mode = getenv("UCX_MEM_MMAP_HOOK_MODE");
    const bool hooked = mode == NULL || strcmp(mode, "none") != 0;
    CHECK_EQ(subscribe(UCM_EVENT_VM_UNMAPPED, 0, count_ucx_event, NULL) == 0, hooked);
    char *page = map_pages(1);
    const int before = ucx_events;
    CHECK_OK(munmap(page, PAGE));
    CHECK_EQ(ucx_events > before, hooked);
}

static void start_host(void)
{
    int (*init)(int *, char ***);
    *(void **)&init = dlsym(RTLD_DEFAULT, "MPI_Init");
    if (init != NULL)
        CHECK_OK(init(NULL, NULL));
    if (getenv("LOAD_UCX") != NULL)
        CHECK(dlopen(getenv("LOAD_UCX"), RTLD_NOW | RTLD_GLOBAL) != NULL);
    if (getenv("UCX_MEM_MMAP_HOOK_MODE") != NULL) {
        void *ucx = dlopen("libucm.so.0", RTLD_NOW | RTLD_NOLOAD);
        CHECK(ucx != NULL);
        check_ucx_works(ucx);
    }
}

static void end_host(void)
{
    int (*finalize)(void);
    *(void **)&finalize = dlsym(RTLD_DEFAULT, "MPI_Finalize");
    if (finalize != NULL)
        CHECK_OK(finalize());
}

/* ---- Releases ---- */

enum {
    STAMP = 0x5a
};

static int try_open(struct fabosd_memmon **out)
{
    const bool hooks = strcmp(test_variant(), "hooks") == 0;
    return fabosd_memmon_open(
        out, &(struct fabosd_memmon_opts){hooks ? FABOSD_MEMMON_HOOKS : FABOSD_MEMMON_UFFD,
                                          FABOSD_MEMMON_BY_RANGE});
}

static char *watched_page(struct fabosd_memmon *mon)
{
    char *page = map_pages(1);
    CHECK_OK(fabosd_memmon_watch(mon, page, PAGE));
    return page;
}

static void check_mappings(struct fabosd_memmon *mon)
{
    for (int way = 0; way < 4; way++) {
        char *page = watched_page(mon);
        if (way == 0)
            CHECK_OK(munmap(page, PAGE));
        else if (way == 1)
            map_over(page, PAGE);
        else if (way == 2)
            CHECK_OK(madvise(page, PAGE, MADV_DONTNEED));
        else
            CHECK(mremap(page, PAGE, 4 * PAGE, MREMAP_MAYMOVE) != MAP_FAILED);
        CHECK_REPORTS(mon, page, PAGE);
    }
}

/* Through a pipe, since the address may have no page. */
static bool holds_stamp(uintptr_t address)
{
    int ends[2];
    char byte = 0;
    CHECK_OK(pipe(ends));
    if (write(ends[1], (const void *)address, 1) == 1) /* NOLINT(performance-no-int-to-ptr) */
        CHECK_EQ(read(ends[0], &byte, 1), 1);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
    return byte == STAMP;
}

/* The hooks report each block. uffd must report those whose pages the allocator gives back. */
static void check_blocks(struct fabosd_memmon *mon)
{
    for (size_t size = 16 * KIB; size <= 64 * MIB; size *= 4) {
        for (int moves = 0; moves <= 1; moves++) {
            char *block = malloc(size);
            CHECK(block != NULL);
            char *volatile middle = block + size / 2;
            *middle = STAMP;
            CHECK_OK(fabosd_memmon_watch(mon, middle, 1));
            if (moves)
                block = realloc(block, 3 * size);
            CHECK(block != NULL);
            free(block);
            const bool gone = !holds_stamp((uintptr_t)middle);
            const struct reports reports = drained(mon);
            if (gone || fabosd_memmon_backend(mon) == FABOSD_MEMMON_HOOKS)
                CHECK_EQ(times_reported(&reports, middle, 1), 1);
            (void)fabosd_memmon_unwatch(mon, middle, 1);
        }
    }
}

static void check_sees(struct fabosd_memmon *mon)
{
    struct stress_counts counts = {0};
    check_mappings(mon);
    check_blocks(mon);
    CHECK_OK(stress_run(&counts, mon, 10000));
    CHECK(counts.hits > 0);
    CHECK_EQ(counts.stale_hits, 0);
    fabosd_memmon_close(mon);
}

TEST(sees_when_opened_before_the_host)
{
    struct fabosd_memmon *mon = NULL;
    CHECK_OK(try_open(&mon));
    char *page = watched_page(mon);
    start_host();
    CHECK_OK(munmap(page, PAGE));
    CHECK_REPORTS(mon, page, PAGE);
    check_sees(mon);
    end_host();
}

TEST(sees_when_opened_after_the_host)
{
    struct fabosd_memmon *mon = NULL;
    start_host();
    CHECK_OK(try_open(&mon));
    check_sees(mon);
    end_host();
}

TEST(refuses_when_opened_before_the_host)
{
    struct fabosd_memmon *mon = NULL;
    struct reports reports = {0};
    CHECK_OK(try_open(&mon));
    char *page = watched_page(mon);
    start_host();
    CHECK_OK(munmap(page, PAGE));
    CHECK_EQ(fabosd_memmon_watch(mon, map_pages(1), 1), -ENOTSUP);
    CHECK_EQ(fabosd_memmon_drain_range(mon, page, PAGE, note_report, &reports), -ENOTSUP);
    CHECK_EQ(fabosd_memmon_drain(mon, note_report, &reports), -ENOTSUP);
    CHECK(reports.count == 1 && times_reported(&reports, NULL, SIZE_MAX) == 1);
    fabosd_memmon_close(mon);
    end_host();
}

TEST(refuses_when_opened_after_the_host)
{
    struct fabosd_memmon *mon = NULL;
    start_host();
    const int rc = try_open(&mon);
    CHECK(rc == -ENOTSUP || rc == -ENOENT);
    end_host();
}

/* ---- Exit ---- */

static atomic_int releases;

static void *release_for_ever(void *page)
{
    while (madvise(page, PAGE, MADV_DONTNEED) == 0)
        releases++;
    return NULL;
}

static void exit_amid_releases(void *arg)
{
    static struct fabosd_memmon *mon;
    pthread_t thread;
    (void)arg;
    CHECK_OK(try_open(&mon));
    for (int i = 0; i < 3; i++)
        CHECK_OK(pthread_create(&thread, NULL, release_for_ever, watched_page(mon)));
    while (releases < 100)
        (void)sched_yield();
    exit(0);
}

TEST(program_ends_while_threads_release)
{
    for (int round = 0; round < 20; round++)
        child_finish(child_start(exit_amid_releases, NULL));
}
