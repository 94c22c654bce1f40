/* What the memory monitor costs, beside no monitor and UCX's libucm. */
#include "bypass.h"
#include "harness.h"

#include <fabosd.h>

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucm/api/ucm.h>

enum {
    BATCH = 64,
    BUFFER = 64 << 10
};

static struct fabosd_memmon *mon;
static uint64_t events;

static char *map_page(void)
{
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    BENCH_CHECK(page != MAP_FAILED);
    *page = 1;
    return page;
}

/* Every contender has the same memory. A monitor watches a mapping and part of the heap, so that
 * none gets by on having nothing to look for. */
static void start_plain(const void *arg)
{
    static char *buffer;
    (void)arg;
    buffer = malloc(BUFFER);
    const char *page = map_page();
    BENCH_CHECK(buffer != NULL);
    if (mon != NULL) {
        BENCH_CHECK(fabosd_memmon_watch(mon, page, 1) == 0);
        BENCH_CHECK(fabosd_memmon_watch(mon, buffer + BUFFER / 4, BUFFER / 2) == 0);
    }
}

static void start(enum fabosd_memmon_backend backend, uint32_t flags)
{
    const int rc = fabosd_memmon_open(&mon, &(struct fabosd_memmon_opts){backend, flags});
    if (rc != 0)
        bench_unavailable("%s", strerror(-rc));
    start_plain(NULL);
}

static void start_uffd(const void *arg)
{
    (void)arg;
    start(FABOSD_MEMMON_UFFD, 0);
}

static void start_exact(const void *arg)
{
    (void)arg;
    start(FABOSD_MEMMON_UFFD, FABOSD_MEMMON_EXACT);
}

static void start_hooks(const void *arg)
{
    (void)arg;
    start(FABOSD_MEMMON_HOOKS, 0);
}

/* The least that a handler can do; UCX's own cache also locks and queues. */
static void count_event(ucm_event_type_t type, ucm_event_t *event, void *arg)
{
    (void)type;
    (void)event;
    (void)arg;
    events++;
}

static void start_ucx(const void *arg)
{
    const union {
        void *object;
        __typeof__(ucm_set_event_handler) *function;
    } set_handler = {dlsym(RTLD_DEFAULT, "ucm_set_event_handler")};
    BENCH_CHECK(set_handler.function != NULL);
    if (set_handler.function(UCM_EVENT_VM_UNMAPPED, 0, count_event, NULL) != UCS_OK)
        bench_unavailable("UCX cannot install its hooks");
    start_plain(arg);
    const uint64_t before = events;
    BENCH_CHECK(munmap(map_page(), 1) == 0);
    bench_keep(&events);
    BENCH_CHECK(events > before);
}

static void count_report(void *count, void *addr, size_t size)
{
    (void)addr;
    (void)size;
    ++*(size_t *)count;
}

static size_t drain(void)
{
    size_t reports = 0;
    while (fabosd_memmon_drain(mon, count_report, &reports) == -EAGAIN)
        continue;
    return reports;
}

/* Times only the munmap() calls, each of one page that has been written to. */
static double time_unmapping(uint64_t count, bool watching)
{
    int64_t total = 0;
    while (count > 0) {
        char *pages[BATCH];
        const size_t batch = count < BATCH ? count : BATCH;
        for (size_t i = 0; i < batch; i++)
            pages[i] = map_page();
        for (size_t i = 0; i < batch && watching; i++)
            BENCH_CHECK(fabosd_memmon_watch(mon, pages[i], 1) == 0);
        total -= fabosd_clock_ns();
        for (size_t i = 0; i < batch; i++)
            BENCH_CHECK(munmap(pages[i], 1) == 0);
        total += fabosd_clock_ns();
        BENCH_CHECK(mon == NULL || drain() == (watching ? batch : 0));
        count -= batch;
    }
    return (double)total;
}

static double unmap_unwatched(const void *arg, uint64_t count)
{
    (void)arg;
    return time_unmapping(count, false);
}

static double unmap_watched(const void *arg, uint64_t count)
{
    (void)arg;
    return time_unmapping(count, mon != NULL);
}

/* Drops a page beside a watched one, in the same mapping. It is never written to, so that the
 * kernel has little to do and the monitor's part shows. */
static void advise_neighbour(const void *in_heap, uint64_t count)
{
    static char *pages;
    const size_t page = fabosd_page_size();
    if (pages == NULL) {
        pages = *(const bool *)in_heap
                    ? aligned_alloc(page, 2 * page)
                    : mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
        BENCH_CHECK(pages != NULL && pages != MAP_FAILED);
        BENCH_CHECK(mon == NULL || fabosd_memmon_watch(mon, pages, page) == 0);
    }
    while (count--)
        BENCH_CHECK(madvise(pages + page, page, MADV_DONTNEED) == 0);
}

static void allocate_and_free(const void *size, uint64_t count)
{
    while (count--) {
        void *block = malloc(*(const size_t *)size);
        bench_keep(block);
        free(block);
    }
}

static void ask_changed(const void *arg, uint64_t count)
{
    (void)arg;
    BENCH_CHECK(drain() == 0); /* the trial release of open may still show as a change */
    while (count--)
        BENCH_CHECK(!fabosd_memmon_changed(mon));
}

static __attribute__((noinline)) bool load(const volatile uint64_t *word)
{
    return *word != 0;
}

static void call_load(const void *arg, uint64_t count)
{
    (void)arg;
    while (count--)
        BENCH_CHECK(!load(&events));
}

static void drain_idle(const void *arg, uint64_t count)
{
    (void)arg;
    while (count--)
        BENCH_CHECK(drain() == 0);
}

static const struct bench_contender by_uffd = {.name = "fabosd uffd", .setup = start_uffd};
static const struct bench_contender by_exact = {.name = "fabosd uffd", .setup = start_exact};
static const struct bench_contender by_hooks = {
    .name = "fabosd hooks", .setup = start_hooks, .preload = HOOKS};

/* `work` gives what all three contenders do, and the target against no monitor. */
static void compare(const char *name, const struct bench_contender *ours,
                    struct bench_contender work)
{
    const struct bench_contender *const sides[] = {
        ours, &(struct bench_contender){.name = "no monitor", .setup = start_plain},
        &(struct bench_contender){.name = "UCX libucm", .setup = start_ucx, .preload = UCX}};
    struct bench_row row = {.name = name, .rounds = 41};
    for (size_t i = 0; i < 3; i++) {
        row.contenders[i] = *sides[i];
        row.contenders[i].arg = work.arg;
        row.contenders[i].run = work.run;
        row.contenders[i].measure = work.measure;
    }
    row.contenders[1].within = work.within;
    bench_row(&row);
}

static void look_up_rows(void)
{
    bench_row(&(struct bench_row){
        .name = "memmon: changed",
        .contenders = {{.name = "fabosd uffd", .setup = start_uffd, .run = ask_changed},
                       {.name = "a call that loads a word", .run = call_load}}});
    for (int calls = 0; calls <= 1; calls++) {
        struct bench_row row = {.name = calls ? "memmon: system calls of an idle drain"
                                              : "memmon: idle drain",
                                .unit = calls ? BENCH_SYSTEM_CALLS : BENCH_NANOSECONDS,
                                .limited = calls,
                                .limit = 1,
                                .contenders = {by_uffd, by_hooks}};
        row.contenders[0].run = row.contenders[1].run = drain_idle;
        bench_row(&row);
    }
}

void bench_rows(void)
{
    static const bool yes = true;
    static const bool no = false;
    static const size_t small = 64;
    static const size_t large = 16 << 10;
    const struct bench_contender unwatched = {.measure = unmap_unwatched, .within = 1.05};
    const struct bench_contender watched = {.measure = unmap_watched};

    compare("uffd: munmap, unwatched", &by_uffd, unwatched);
    compare("hooks: munmap, unwatched", &by_hooks, unwatched);
    compare("uffd: munmap, watched", &by_uffd, watched);
    compare("hooks: munmap, watched", &by_hooks, watched);
    compare("uffd: madvise beside a watch, heap", &by_uffd,
            (struct bench_contender){.run = advise_neighbour, .arg = &yes, .within = 1.2});
    compare("uffd: madvise beside a watch, exact", &by_exact,
            (struct bench_contender){.run = advise_neighbour, .arg = &no, .within = 1.2});
    compare("uffd: madvise beside a watch, whole mapping", &by_uffd,
            (struct bench_contender){.run = advise_neighbour, .arg = &no});
    compare("hooks: malloc and free, 64 B", &by_hooks,
            (struct bench_contender){.run = allocate_and_free, .arg = &small, .within = 1.5});
    compare("hooks: malloc and free, 16 KiB", &by_hooks,
            (struct bench_contender){.run = allocate_and_free, .arg = &large, .within = 1.5});
    look_up_rows();
    bypass_rows();
}
