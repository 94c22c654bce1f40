/* Timed condition waits that ignore the wall clock. */
#include "core/base/clock.h"
#include "core/base/sys.h"
#include "core/base/util.h"

#ifdef FABOSD_HAVE_PTHREAD_CONDATTR_SETCLOCK

int fabosd__cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attr;
    int error = pthread_condattr_init(&attr);
    if (error != 0)
        return -error;
    error = pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
    if (error == 0)
        error = pthread_cond_init(cond, &attr);
    (void)pthread_condattr_destroy(&attr);
    return -error;
}

int fabosd__cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline)
{
    const struct timespec until = fabosd__timespec(deadline);
    return -pthread_cond_timedwait(cond, mutex, &until);
}

#else /* macOS has a relative wait instead */

int fabosd__cond_init(pthread_cond_t *cond)
{
    return -pthread_cond_init(cond, NULL);
}

int fabosd__cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline)
{
    const struct timespec left = fabosd__timespec(fabosd__time_left(deadline));
    return -pthread_cond_timedwait_relative_np(cond, mutex, &left);
}

#endif
