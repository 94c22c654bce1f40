/* Timed waits on a caller's condition variable, whose own clock is the wall clock. */
#include <fabosd-ofi.h>
#include <fabosd.h>

#include <errno.h>
#include <time.h>

static struct timespec from_now(clockid_t clock, int ms)
{
    const long second = 1000000000;
    struct timespec now = {0};
    (void)clock_gettime(clock, &now);
    const long ns = now.tv_nsec + ms % 1000 * 1000000L;
    return (struct timespec){.tv_sec = now.tv_sec + ms / 1000 + ns / second,
                             .tv_nsec = ns % second};
}

#ifdef FABOSD_HAVE_PTHREAD_COND_CLOCKWAIT

static int timed_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, int ms)
{
    const struct timespec until = from_now(CLOCK_MONOTONIC, ms);
    return pthread_cond_clockwait(cond, mutex, CLOCK_MONOTONIC, &until);
}

#else

static int timed_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, int ms)
{
    const int64_t deadline = fabosd_clock_ns() + FABOSD_MSEC(ms);
    const struct timespec until = from_now(CLOCK_REALTIME, ms);
    const int error = pthread_cond_timedwait(cond, mutex, &until);
    /* After a step of the clock, waiting again could miss a signal that was sent in between. */
    return error == ETIMEDOUT && fabosd_clock_ns() < deadline ? 0 : error;
}

#endif

int ofi_wait_cond(pthread_cond_t *cond, pthread_mutex_t *mutex, int timeout_ms)
{
    return timeout_ms < 0 ? pthread_cond_wait(cond, mutex) : timed_wait(cond, mutex, timeout_ms);
}
