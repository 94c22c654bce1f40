/* The monotonic clock, and pauses measured by it. */
#include "core/base/clock.h"
#include "core/base/util.h"

#define FIRST_PAUSE_NS 50000
#define SHORT_PAUSE_NS FABOSD_MSEC(5)
#define MAX_PAUSE_NS   FABOSD_MSEC(100)

int64_t fabosd_clock_ns(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * FABOSD__NS_PER_SECOND + now.tv_nsec;
}

bool fabosd__backoff(struct fabosd__backoff *backoff)
{
    const int64_t left = fabosd__time_left(backoff->deadline);
    if (left == 0)
        return false;
    if (backoff->pause_ns < SHORT_PAUSE_NS)
        backoff->pause_ns += backoff->pause_ns / 2 + FIRST_PAUSE_NS;
    else if (backoff->pause_ns < MAX_PAUSE_NS && backoff->pause_ns < backoff->paused_ns / 16)
        backoff->pause_ns = backoff->paused_ns / 16;
    backoff->paused_ns += backoff->pause_ns;
    const struct timespec pause =
        fabosd__timespec(left > 0 && left < backoff->pause_ns ? left : backoff->pause_ns);
    (void)nanosleep(&pause, NULL);
    return true;
}
