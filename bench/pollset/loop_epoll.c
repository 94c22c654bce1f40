#include "loop.h"

#include <sys/epoll.h>

static int epoll_fd;

static void open_loop(void)
{
    epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    BENCH_CHECK(epoll_fd >= 0);
}

static void add(int fd)
{
    struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
    BENCH_CHECK(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0);
}

static void turn(uint64_t count)
{
    struct epoll_event events[EVENTS_MAX];
    while (count-- > 0) {
        const int ready = epoll_wait(epoll_fd, events, EVENTS_MAX, 0);
        BENCH_CHECK(ready >= 0);
        for (int i = 0; i < ready; i++)
            consume(events[i].data.fd);
    }
}

const struct loop loop_epoll = {.open = open_loop, .add = add, .turn = turn};
