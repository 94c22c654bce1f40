/* Without locks or looks at the clock, and with persistent events. */
#include "loop.h"

#include <event2/event.h>

static struct event_base *base;

static void on_event(evutil_socket_t fd, short events, void *unused)
{
    (void)unused;
    BENCH_CHECK(events == EV_READ);
    consume(fd);
}

static void open_loop(void)
{
    struct event_config *config = event_config_new();
    BENCH_CHECK(config != NULL);
    const int flags =
        EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_NO_CACHE_TIME | EVENT_BASE_FLAG_IGNORE_ENV;
    BENCH_CHECK(event_config_set_flag(config, flags) == 0);
    base = event_base_new_with_config(config);
    BENCH_CHECK(base != NULL);
    event_config_free(config);
}

static void add(int fd)
{
    struct event *event = event_new(base, fd, EV_READ | EV_PERSIST, on_event, NULL);
    BENCH_CHECK(event != NULL && event_add(event, NULL) == 0);
}

/* Without EVLOOP_ONCE it would poll a second time after each event. */
static void turn(uint64_t count)
{
    while (count-- > 0)
        BENCH_CHECK(event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK) == 0);
}

const struct loop loop_libevent = {.open = open_loop, .add = add, .turn = turn};
