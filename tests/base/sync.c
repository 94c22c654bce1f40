/* Condition variables and the lock bundle. */
#include "support/test.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct fabosd_cond *cond;
static int waiting;
static bool released;

static int64_t time_unsignalled_wait(int64_t timeout_ns)
{
    CHECK_OK(pthread_mutex_lock(&mutex));
    const int64_t start = fabosd_clock_ns();
    CHECK_EQ(fabosd_cond_wait(cond, &mutex, timeout_ns), -ETIMEDOUT);
    const int64_t elapsed = fabosd_clock_ns() - start;
    CHECK_EQ(pthread_mutex_trylock(&mutex), EBUSY);
    CHECK_OK(pthread_mutex_unlock(&mutex));
    return elapsed;
}

TEST(unsignalled_wait_is_never_early)
{
    static const int64_t timeouts[] = {0, 1, 999999, FABOSD_MSEC(200)};
    CHECK_OK(fabosd_cond_open(&cond));
    for (size_t i = 0; i < COUNT(timeouts); i++)
        CHECK(time_unsignalled_wait(timeouts[i]) >= timeouts[i]);
    fabosd_cond_close(cond);
}

/* A wait that started over at each signal would never end. */
TEST(signals_neither_end_nor_prolong_a_wait)
{
    CHECK_OK(fabosd_cond_open(&cond));
    interrupt_every(FABOSD_MSEC(10));
    const int64_t elapsed = time_unsignalled_wait(FABOSD_MSEC(200));
    interrupt_every(0);
    CHECK(elapsed >= FABOSD_MSEC(200) && elapsed < FABOSD_MSEC(10000));
    fabosd_cond_close(cond);
}

TEST(signal_before_a_wait_is_not_kept)
{
    CHECK_OK(fabosd_cond_open(&cond));
    fabosd_cond_signal(cond);
    fabosd_cond_broadcast(cond);
    CHECK(time_unsignalled_wait(FABOSD_MSEC(1)) >= FABOSD_MSEC(1));
    fabosd_cond_close(cond);
    fabosd_cond_close(NULL);
}

struct waiter {
    pthread_t thread;
    int64_t timeout_ns;
};

static void *wait_for_release(void *arg)
{
    const struct waiter *waiter = arg;
    CHECK_OK(pthread_mutex_lock(&mutex));
    waiting++;
    CHECK_OK(fabosd_cond_wait(cond, &mutex, waiter->timeout_ns));
    CHECK(released);
    CHECK_OK(pthread_mutex_unlock(&mutex));
    return NULL;
}

/* Returns with the mutex held and the waiter asleep. */
static void start_waiter(struct waiter *waiter)
{
    const int before = waiting;
    CHECK_OK(pthread_create(&waiter->thread, NULL, wait_for_release, waiter));
    while (waiting == before) {
        CHECK_OK(pthread_mutex_unlock(&mutex));
        (void)poll(NULL, 0, 1);
        CHECK_OK(pthread_mutex_lock(&mutex));
    }
}

static struct waiter waiters[] = {{.timeout_ns = FABOSD_FOREVER},
                                  {.timeout_ns = INT64_MIN},
                                  {.timeout_ns = INT64_MAX},
                                  {.timeout_ns = INT64_MAX / 2},
                                  {.timeout_ns = FABOSD_MSEC(1000000)}};

TEST(signal_wakes_a_waiter_whatever_its_timeout)
{
    CHECK_OK(fabosd_cond_open(&cond));
    for (size_t i = 0; i < COUNT(waiters); i++) {
        CHECK_OK(pthread_mutex_lock(&mutex));
        released = false;
        start_waiter(&waiters[i]);
        released = true;
        fabosd_cond_signal(cond);
        CHECK_OK(pthread_mutex_unlock(&mutex));
        CHECK_OK(pthread_join(waiters[i].thread, NULL));
    }
    fabosd_cond_close(cond);
}

static void close_cond(void *arg)
{
    (void)arg;
    fabosd_cond_close(cond);
}

static void broadcast_to_all(bool fork_first)
{
    CHECK_OK(fabosd_cond_open(&cond));
    CHECK_OK(pthread_mutex_lock(&mutex));
    for (size_t i = 0; i < COUNT(waiters); i++)
        start_waiter(&waiters[i]);
    if (fork_first)
        child_finish(child_start(close_cond, NULL));
    released = true;
    CHECK_OK(pthread_mutex_unlock(&mutex));
    fabosd_cond_broadcast(cond);
    for (size_t i = 0; i < COUNT(waiters); i++)
        CHECK_OK(pthread_join(waiters[i].thread, NULL));
    fabosd_cond_close(cond);
}

TEST(broadcast_without_the_mutex_wakes_all)
{
    broadcast_to_all(false);
}

TEST(child_closes_a_cond_that_has_waiters)
{
    broadcast_to_all(true);
}

TEST(lock_bundle_drives_its_mutex)
{
    const struct fabosd_lock lock = fabosd_lock_from_mutex(&mutex);
    lock.lock(lock.arg);
    CHECK_EQ(pthread_mutex_trylock(&mutex), EBUSY);
    lock.unlock(lock.arg);
    CHECK_OK(pthread_mutex_trylock(&mutex));
    CHECK_OK(pthread_mutex_unlock(&mutex));
}
