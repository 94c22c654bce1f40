/* Timeouts, deadlines on fabosd_clock_ns(), and pauses between retries. */
#ifndef FABOSD_CORE_BASE_CLOCK_H
#define FABOSD_CORE_BASE_CLOCK_H

#include <fabosd.h>

#include <time.h>

#define FABOSD__NS_PER_SECOND 1000000000
#define FABOSD__NEVER         INT64_MAX /* as a deadline */

/* Timeouts 0 and forever convert to deadlines and back without reading the clock. */
static inline int64_t fabosd__deadline(int64_t timeout_ns)
{
    if (timeout_ns <= 0)
        return timeout_ns == 0 ? 0 : FABOSD__NEVER;
    const int64_t now = fabosd_clock_ns();
    return timeout_ns < FABOSD__NEVER - now ? now + timeout_ns : FABOSD__NEVER;
}

static inline int64_t fabosd__time_left(int64_t deadline)
{
    if (deadline == 0 || deadline == FABOSD__NEVER)
        return deadline == 0 ? 0 : FABOSD_FOREVER;
    const int64_t now = fabosd_clock_ns();
    return deadline > now ? deadline - now : 0;
}

/* Stops at what a 32-bit time_t holds, which no caller lives to see. */
static inline struct timespec fabosd__timespec(int64_t ns)
{
    const int64_t seconds = ns / FABOSD__NS_PER_SECOND;
    return (struct timespec){.tv_sec = (time_t)(seconds < INT32_MAX ? seconds : INT32_MAX),
                             .tv_nsec = (long)(ns % FABOSD__NS_PER_SECOND)};
}

/* A timeout for poll(2) and its kin, rounded up. */
static inline int fabosd__milliseconds(int64_t timeout_ns)
{
    if (timeout_ns <= 0)
        return timeout_ns == 0 ? 0 : -1;
    const int64_t ms = (timeout_ns - 1) / FABOSD_MSEC(1) + 1;
    return ms < INT32_MAX ? (int)ms : INT32_MAX;
}

/* Paces a loop that retries until a deadline. */
struct fabosd__backoff {
    int64_t deadline;
    int64_t pause_ns, paused_ns; /* the last pause, and all of them together */
};

/* Sleeps a little longer each time. Returns false, at once, if the deadline has passed. A long wait
 * pauses for a 16th of its time so far, so that a crowd of waiters cannot starve whoever they are
 * waiting for. */
bool fabosd__backoff(struct fabosd__backoff *backoff);

#endif
