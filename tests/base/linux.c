/* What takes privileges on Linux: stepping the wall clock. */

#include "support/machine.h"

#include <time.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void step_wall_clock(time_t seconds)
{
    struct timespec now;
    CHECK_OK(clock_gettime(CLOCK_REALTIME, &now));
    now.tv_sec += seconds;
    CHECK_OK(clock_settime(CLOCK_REALTIME, &now));
}

/* The mutex is free only once the wait has begun. */
static void *step_during_wait(void *seconds)
{
    CHECK_OK(pthread_mutex_lock(&mutex));
    step_wall_clock(*(const time_t *)seconds);
    CHECK_OK(pthread_mutex_unlock(&mutex));
    return NULL;
}

TEST(wall_clock_step_neither_ends_nor_prolongs_a_wait)
{
    time_t steps[] = {60, -60};
    struct fabosd_cond *cond;
    skip_unless_disposable();
    CHECK_OK(fabosd_cond_open(&cond));
    for (size_t i = 0; i < COUNT(steps); i++) {
        pthread_t stepper;
        CHECK_OK(pthread_mutex_lock(&mutex));
        CHECK_OK(pthread_create(&stepper, NULL, step_during_wait, &steps[i]));
        const int64_t start = fabosd_clock_ns();
        const int rc = fabosd_cond_wait(cond, &mutex, FABOSD_MSEC(200));
        const int64_t elapsed = fabosd_clock_ns() - start;
        CHECK_OK(pthread_mutex_unlock(&mutex));
        CHECK_OK(pthread_join(stepper, NULL));
        step_wall_clock(-steps[i]);
        CHECK_EQ(rc, -ETIMEDOUT);
        CHECK(elapsed >= FABOSD_MSEC(200) && elapsed < FABOSD_MSEC(30000));
    }
    fabosd_cond_close(cond);
}
