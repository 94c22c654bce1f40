/* The userfaultfd backend of the memory monitor. */
#include "linux/mappings.h"
#include "linux/uffd_reader.h"
#include "linux/uffd_watch.h"

static size_t feeds;

static int start_up(const char **why)
{
    const int maps = fabosd__mappings_open();
    if (maps < 0) {
        *why = "cannot read this process's mappings in /proc";
        return maps;
    }
    (void)close(maps);
    fabosd__uffd_forget();
    return fabosd__uffd_start(why);
}

static int open_feed(struct fabosd__release_feed *feed, const char **why)
{
    const int rc = feeds == 0 ? start_up(why) : 0;
    if (rc != 0)
        return rc;
    feeds++;
    feed->changes = &fabosd__uffd_generation;
    feed->cursor = (fabosd__uffd_generation + 1) / 2; /* an event being read is past, too */
    return 0;
}

static void close_feed(struct fabosd__release_feed *feed)
{
    (void)feed;
    if (--feeds == 0) {
        fabosd__uffd_stop();
        fabosd__uffd_forget();
    }
}

static void forked(void)
{
    if (feeds > 0) {
        fabosd__uffd_abandon();
        fabosd__uffd_watch_forked();
    }
    feeds = 0;
}

static int watch(struct fabosd__release_feed *feed, uintptr_t start, uintptr_t end, uint32_t flags)
{
    (void)feed;
    return fabosd__uffd_watch(start, end, flags);
}

static int settle(struct fabosd__release_feed *feed)
{
    (void)feed;
    return fabosd__uffd_settle();
}

static void collect(struct fabosd__release_feed *feed, fabosd__release_visit *visit, void *arg)
{
    fabosd__uffd_collect(&feed->cursor, false, visit, arg);
}

const struct fabosd__memmon_ops fabosd__memmon_uffd = {
    .open = open_feed,
    .close = close_feed,
    .forked = forked,
    .watch = watch,
    .settle = settle,
    .collect = collect,
};
