/* libfabric's poll(2) set, declared as in its version 1.17 on Linux. */
#include "loop.h"

#include <poll.h>
#include <sys/epoll.h>

enum ofi_lock_type {
    OFI_LOCK_NOOP = 2
};

struct ofi_pollfds;
int ofi_pollfds_create(struct ofi_pollfds **pfds);
int ofi_pollfds_create_(struct ofi_pollfds **pfds, enum ofi_lock_type lock_type);
int ofi_pollfds_add_ctl(struct ofi_pollfds *pfds, int fd, uint32_t events, void *context);
int ofi_pollfds_wait(struct ofi_pollfds *pfds, struct epoll_event *events, int max, int timeout);

static struct ofi_pollfds *set;

static void open_loop(void)
{
    BENCH_CHECK(ofi_pollfds_create(&set) == 0);
}

static void open_alone(void)
{
    BENCH_CHECK(ofi_pollfds_create_(&set, OFI_LOCK_NOOP) == 0);
}

static void add(int fd)
{
    void *context = (void *)(intptr_t)fd; /* NOLINT(performance-no-int-to-ptr) */
    BENCH_CHECK(ofi_pollfds_add_ctl(set, fd, POLLIN, context) == 0);
}

static void turn(uint64_t count)
{
    struct epoll_event events[EVENTS_MAX];
    while (count-- > 0) {
        const int ready = ofi_pollfds_wait(set, events, EVENTS_MAX, 0);
        BENCH_CHECK(ready >= 0);
        for (int i = 0; i < ready; i++)
            consume((int)(intptr_t)events[i].data.ptr);
    }
}

const struct loop loop_ofi = {.open = open_loop, .add = add, .turn = turn};
const struct loop loop_ofi_alone = {.open = open_alone, .add = add, .turn = turn};
