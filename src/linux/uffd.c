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

static void shut_down(void)
{
    fabosd__uffd_stop();
    fabosd__uffd_forget();
}

/* The reader cannot start again until the handles that knew it are closed. */
static int check_reader(const char **why)
{
    if (fabosd__uffd_settle(1) != -EBADF)
        return 0;
    *why = "the program is exiting, or has closed the userfaultfd";
    return -ENOTSUP;
}

static int open_feed(struct fabosd__release_feed *feed, const char **why)
{
    int rc = feeds == 0 ? start_up(why) : check_reader(why);
    if (rc != 0)
        return rc;
    if (feed->flags & FABOSD_MEMMON_BY_RANGE)
        rc = fabosd__uffd_open_all_lanes(why);
    if (rc != 0) {
        if (feeds == 0)
            shut_down();
        return rc;
    }
    feeds++;
    feed->changes = &fabosd__uffd_generation;
    feed->first = (fabosd__uffd_generation + 1) / 2; /* an event being read is past, too */
    return 0;
}

static void close_feed(struct fabosd__release_feed *feed)
{
    (void)feed;
    if (--feeds == 0)
        shut_down();
}

static void forked(void)
{
    if (feeds > 0) {
        fabosd__uffd_abandon();
        fabosd__uffd_watch_forked();
    }
    feeds = 0;
}

static int watch(const struct fabosd__release_feed *feed, struct fabosd__watch *watch)
{
    return fabosd__uffd_watch(watch, feed->flags);
}

static int settle(const struct fabosd__release_feed *feed, uint32_t lanes, uint64_t *count)
{
    (void)feed;
    const int rc = fabosd__uffd_settle(lanes);
    *count = fabosd__uffd_generation / 2;
    return rc;
}

static bool get_release(const struct fabosd__release_feed *feed, uint64_t number,
                        struct fabosd__release *out)
{
    struct fabosd__uffd_event event;
    (void)feed;
    const bool kept = fabosd__uffd_event(&event, number);
    *out = (struct fabosd__release){.start = event.start, .end = event.end};
    return kept;
}

const struct fabosd__memmon_ops fabosd__memmon_uffd = {
    .open = open_feed,
    .close = close_feed,
    .forked = forked,
    /* A leak checker stops all threads at exit. If it stopped the reader first, it would wait for
     * ever for a thread that is releasing registered memory. */
    .exiting = fabosd__uffd_end_reader,
    .watch = watch,
    .unwatch = fabosd__uffd_unwatch,
    .settle = settle,
    .get = get_release,
};
