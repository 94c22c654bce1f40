/* One thread looks up buffers that last, while another maps, watches and unmaps others without a
 * pause. Each look-up that the monitor cannot vouch for is a call that pins memory. */
#include "bypass.h"
#include "harness.h"

#include <fabosd.h>

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MAX_BUFFERS = 64,
    RELEASES = 500 /* in a round, at least */
};

struct setting {
    bool by_range;
    size_t buffers;
};

static struct fabosd_memmon *mon;
static char *buffers[MAX_BUFFERS];
static atomic_bool stop;
static atomic_uint releases;

static char *map_watched_page(void)
{
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    BENCH_CHECK(page != MAP_FAILED);
    *page = 1;
    BENCH_CHECK(fabosd_memmon_watch(mon, page, 1) == 0);
    return page;
}

static void start(const void *arg)
{
    const struct setting *setting = arg;
    const struct fabosd_memmon_opts opts = {FABOSD_MEMMON_UFFD,
                                            setting->by_range ? FABOSD_MEMMON_BY_RANGE : 0};
    const int rc = fabosd_memmon_open(&mon, &opts);
    if (rc != 0)
        bench_unavailable("%s", strerror(-rc));
    for (size_t i = 0; i < setting->buffers; i++)
        buffers[i] = map_watched_page();
}

static void *release_others(void *arg)
{
    bench_pin(1);
    for (; !stop; releases++)
        BENCH_CHECK(munmap(map_watched_page(), 1) == 0);
    return arg;
}

static void check_report(void *arg, void *addr, size_t size)
{
    (void)arg;
    BENCH_CHECK(size == 1);
    for (size_t i = 0; i < MAX_BUFFERS; i++)
        BENCH_CHECK(addr != buffers[i]);
}

static double count_bypasses(const void *arg, uint64_t count)
{
    const struct setting *setting = arg;
    pthread_t thread;
    uint64_t look_ups = 0;
    uint64_t bypasses = 0;
    stop = false;
    releases = 0;
    BENCH_CHECK(pthread_create(&thread, NULL, release_others, NULL) == 0);
    while (releases < RELEASES) {
        const bool counts = releases > 0;
        const char *buffer = buffers[look_ups % setting->buffers];
        const int rc = setting->by_range
                           ? fabosd_memmon_drain_range(mon, buffer, 1, check_report, NULL)
                           : fabosd_memmon_drain(mon, check_report, NULL);
        BENCH_CHECK(rc >= 0 || rc == -EAGAIN);
        look_ups += counts;
        bypasses += counts && rc < 0;
    }
    stop = true;
    BENCH_CHECK(pthread_join(thread, NULL) == 0);
    return look_ups == 0 ? 0 : 1000.0 * (double)count * (double)bypasses / (double)look_ups;
}

static void bypass_row(const char *name, size_t count)
{
    const struct setting by_range = {true, count};
    const struct setting plain = {false, count};
    bench_row(&(struct bench_row){
        .name = name,
        .unit = BENCH_SYSTEM_CALLS,
        .rounds = 21,
        /* With more buffers than descriptors, the share depends on the scheduler. */
        .limited = count == 1 || !bench_quick(),
        .limit = 50,
        .contenders = {
            {.name = "drain_range", .arg = &by_range, .setup = start, .measure = count_bypasses},
            {.name = "drain", .arg = &plain, .setup = start, .measure = count_bypasses}}});
}

void bypass_rows(void)
{
    bypass_row("uffd: bypasses in 1,000 look-ups of 1 buffer", 1);
    bypass_row("uffd: bypasses in 1,000 look-ups of 64 buffers", MAX_BUFFERS);
}
