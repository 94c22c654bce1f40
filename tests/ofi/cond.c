#include "support/test.h"

#include <fabosd-ofi.h>

#include <limits.h>

static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool ready;

TEST(unsignalled_wait_times_out_and_never_early)
{
    CHECK_OK(pthread_mutex_lock(&mutex));
    for (int ms = 0; ms <= 200; ms += 200) {
        const int64_t start = fabosd_clock_ns();
        int error = 0;
        for (int spurious = 0; error == 0 && spurious < 5; spurious++)
            error = ofi_wait_cond(&cond, &mutex, ms);
        CHECK_EQ(error, ETIMEDOUT);
        CHECK(fabosd_clock_ns() - start >= FABOSD_MSEC(ms));
        CHECK_EQ(pthread_mutex_trylock(&mutex), EBUSY);
    }
    CHECK_OK(pthread_mutex_unlock(&mutex));
}

static void *announce(void *arg)
{
    CHECK_OK(pthread_mutex_lock(&mutex));
    ready = true;
    CHECK_OK(pthread_cond_signal(&cond));
    CHECK_OK(pthread_mutex_unlock(&mutex));
    return arg;
}

TEST(signal_ends_a_wait_of_any_length)
{
    const int timeouts[] = {-1, INT_MIN, 99999, INT_MAX};
    for (size_t i = 0; i < COUNT(timeouts); i++) {
        pthread_t thread;
        CHECK_OK(pthread_mutex_lock(&mutex));
        ready = false;
        CHECK_OK(pthread_create(&thread, NULL, announce, NULL));
        while (!ready)
            CHECK_OK(ofi_wait_cond(&cond, &mutex, timeouts[i]));
        CHECK_OK(pthread_mutex_unlock(&mutex));
        CHECK_OK(pthread_join(thread, NULL));
    }
}
