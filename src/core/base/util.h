/* Small helpers for every layer of the library. They are the same on every OS; what an OS supplies
 * stands in sys.h. */
#ifndef FABOSD_UTIL_H
#define FABOSD_UTIL_H

#include <fabosd.h>

#include <errno.h>
#include <time.h>

#define FABOSD__COUNT(array)        (sizeof(array) / sizeof((array)[0]))
#define FABOSD__PRINTF(text, first) __attribute__((format(printf, text, first)))

#define FABOSD__NS_PER_SECOND 1000000000
#define FABOSD__NEVER         INT64_MAX /* as a deadline */

/* The error of the call that has just failed; always negative. */
static inline int fabosd__errno(void)
{
    const int rc = -errno;
    return rc < 0 ? rc : -EIO;
}

/* For calls that return -1 and set errno. */
static inline int fabosd__check(int result)
{
    return result < 0 ? fabosd__errno() : result;
}

/* Whether an error tells only of a lack of memory or descriptors. */
static inline bool fabosd__is_shortage(int rc)
{
    return rc == -ENOMEM || rc == -EMFILE || rc == -ENFILE;
}

static inline void *fabosd__pointer_to(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static inline bool fabosd__is_power_of_two(size_t value)
{
    return value != 0 && (value & (value - 1)) == 0;
}

/* `unit` is a power of two. */
static inline int fabosd__round_up(size_t *out, size_t size, size_t unit)
{
    if (size > SIZE_MAX - (unit - 1))
        return -EOVERFLOW;
    *out = (size + (unit - 1)) & ~(unit - 1);
    return 0;
}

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

/* Paces a loop that retries until a deadline. It is part of the clock module. */
struct fabosd__backoff {
    int64_t deadline;
    int64_t pause_ns;
};

/* Sleeps a little longer each time. Returns false, at once, if the deadline has passed. */
bool fabosd__backoff(struct fabosd__backoff *backoff);

/* A struct iovec has no const, even for bytes that are only read. */
static inline void *fabosd__for_iovec(const void *data)
{
    const union {
        const void *given;
        void *taken;
    } pointer = {data};
    return pointer.taken;
}

/* poll(2)'s bits from and to ours. */
static inline short fabosd__to_poll(uint32_t events)
{
    return (short)((events & FABOSD_IN ? POLLIN : 0) | (events & FABOSD_OUT ? POLLOUT : 0));
}

static inline uint32_t fabosd__from_poll(int revents)
{
    return (revents & POLLIN ? FABOSD_IN : 0U) | (revents & POLLOUT ? FABOSD_OUT : 0U) |
           (revents & (POLLERR | POLLNVAL) ? FABOSD_ERR : 0U) |
           (revents & POLLHUP ? FABOSD_HUP : 0U);
}

#endif
