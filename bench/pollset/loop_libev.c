#include "loop.h"

#include <ev.h>
#include <stdlib.h>

static struct ev_loop *loop;

static void on_event(struct ev_loop *unused, ev_io *watcher, int events)
{
    (void)unused;
    BENCH_CHECK(events == EV_READ);
    consume(watcher->fd);
}

static void open_loop(void)
{
    loop = ev_loop_new(EVBACKEND_EPOLL | EVFLAG_NOENV);
    BENCH_CHECK(loop != NULL);
}

static void add(int fd)
{
    ev_io *watcher = malloc(sizeof *watcher);
    BENCH_CHECK(watcher != NULL);
    ev_io_init(watcher, on_event, fd, EV_READ);
    ev_io_start(loop, watcher);
}

static void turn(uint64_t count)
{
    while (count-- > 0)
        (void)ev_run(loop, EVRUN_NOWAIT);
}

const struct loop loop_libev = {.open = open_loop, .add = add, .turn = turn};
