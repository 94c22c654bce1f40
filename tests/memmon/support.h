/* What the memory monitor's suites share. */
#ifndef MEMMON_SUPPORT_H
#define MEMMON_SUPPORT_H

#include "support/test.h"

#include <sys/mman.h>

#define PAGE     fabosd_page_size()
#define PATIENCE FABOSD_MSEC(60000)

/* ThreadSanitizer forbids it in the child of a process with threads. */
#if defined(__SANITIZE_THREAD__)
#define MAY_START_THREADS_AFTER_FORK false
#elif defined(__has_feature)
#define MAY_START_THREADS_AFTER_FORK (!__has_feature(thread_sanitizer))
#else
#define MAY_START_THREADS_AFTER_FORK true
#endif

/* Skips if this machine cannot have the backend. */
struct fabosd_memmon *open_backend(enum fabosd_memmon_backend backend, uint32_t flags);

/* The backend that the variant names, or else uffd. "uffd-exact" adds the flags for exact pages
 * and for drains by range. */
struct fabosd_memmon *open_monitor(void);
struct fabosd_memmon *open_monitor_with(uint32_t flags);

/* Private pages, written to, that are a mapping of their own. */
char *map_pages(size_t count);

/* Puts fresh pages at an address. */
void map_over(char *addr, size_t size);

/* Replaces pages, and reports that to a manual monitor. */
void release(struct fabosd_memmon *mon, char *addr, size_t size);

struct reports {
    int count;
    struct {
        void *addr;
        size_t size;
    } first[16];
};

/* A drain's callback, for a struct reports. */
void note_report(void *reports, void *addr, size_t size);

/* Drains until no release is in flight. */
struct reports drained(struct fabosd_memmon *mon);

int times_reported(const struct reports *reports, const void *addr, size_t size);

/* Checks that a drain reports this range and no other. */
#define CHECK_REPORTS(mon, addr, size) CHECK(reports_only(mon, addr, size))
#define CHECK_QUIET(mon)               CHECK_EQ(drained(mon).count, 0)
bool reports_only(struct fabosd_memmon *mon, const void *addr, size_t size);

#endif
