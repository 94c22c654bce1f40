#include "memmon/support.h"

#include <sched.h>
#include <string.h>

struct fabosd_memmon *open_backend(enum fabosd_memmon_backend backend, uint32_t flags)
{
    struct fabosd_memmon *mon = NULL;
    const int rc = fabosd_memmon_open(&mon, &(struct fabosd_memmon_opts){backend, flags});
    if (backend == FABOSD_MEMMON_UFFD && (rc == -ENOSYS || rc == -EPERM || rc == -ENOTSUP))
        test_skip("needs a userfaultfd with write-protect mode");
    CHECK_OK(rc);
    CHECK_EQ(fabosd_memmon_backend(mon), backend);
    return mon;
}

struct fabosd_memmon *open_monitor_with(uint32_t flags)
{
    if (strcmp(test_variant(), "manual") == 0)
        return open_backend(FABOSD_MEMMON_MANUAL, flags);
    if (strcmp(test_variant(), "hooks") == 0)
        return open_backend(FABOSD_MEMMON_HOOKS, flags);
    if (strcmp(test_variant(), "uffd-exact") == 0)
        flags |= FABOSD_MEMMON_EXACT | FABOSD_MEMMON_BY_RANGE;
    return open_backend(FABOSD_MEMMON_UFFD, flags);
}

struct fabosd_memmon *open_monitor(void)
{
    return open_monitor_with(0);
}

void map_over(char *addr, size_t size)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    CHECK(mmap(addr, size, PROT_READ | PROT_WRITE, flags, -1, 0) == addr);
}

char *map_pages(size_t count)
{
    /* Shared fences neither merge with the pages nor leave room for a neighbour that would. */
    char *fence = mmap(NULL, (count + 2) * PAGE, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(fence != MAP_FAILED);
    map_over(fence + PAGE, count * PAGE);
    fence[PAGE] = 1;
    return fence + PAGE;
}

void release(struct fabosd_memmon *mon, char *addr, size_t size)
{
    if (fabosd_memmon_backend(mon) == FABOSD_MEMMON_MANUAL)
        CHECK_OK(fabosd_memmon_report(mon, addr, size));
    map_over(addr, size);
}

void note_report(void *reports, void *addr, size_t size)
{
    struct reports *all = reports;
    if ((size_t)all->count < COUNT(all->first)) {
        all->first[all->count].addr = addr;
        all->first[all->count].size = size;
    }
    all->count++;
}

struct reports drained(struct fabosd_memmon *mon)
{
    const int64_t deadline = fabosd_clock_ns() + PATIENCE;
    struct reports reports = {0};
    for (;;) {
        const int before = reports.count;
        const int rc = fabosd_memmon_drain(mon, note_report, &reports);
        if (rc != -EAGAIN) {
            CHECK_EQ(rc, reports.count - before);
            return reports;
        }
        CHECK(fabosd_clock_ns() < deadline);
        (void)sched_yield();
    }
}

int times_reported(const struct reports *reports, const void *addr, size_t size)
{
    int times = 0;
    for (size_t i = 0; i < (size_t)reports->count && i < COUNT(reports->first); i++)
        times += reports->first[i].addr == addr && reports->first[i].size == size;
    return times;
}

bool reports_only(struct fabosd_memmon *mon, const void *addr, size_t size)
{
    const struct reports reports = drained(mon);
    return test_same_number("the number of reports", reports.count, 1) &&
           times_reported(&reports, addr, size) == 1;
}
