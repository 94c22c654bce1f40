/* Calls that overlap at full speed. */
#include "pollset/fixture.h"

#include <signal.h>
#include <sys/time.h>

/* The waker goes on only once its wake has ended a wait, so a lost one stops both threads. */
struct race {
    struct fabosd_pollset *set;
    int rounds;
    atomic_int sent; /* relaxed: the wake must publish it */
    atomic_int answered;
    atomic_bool waker_sleeps;
    struct fabosd_wakeup *answer;
};

static bool spin_for_answer(struct race *race, int round)
{
    const int64_t deadline = fabosd_clock_ns() + 200000;
    while (fabosd_clock_ns() < deadline) {
        if (race->answered == round)
            return true;
    }
    return false;
}

static void sleep_for_answer(struct race *race, int round)
{
    race->waker_sleeps = true;
    while (race->answered != round) {
        CHECK(is_readable(fabosd_wakeup_fd(race->answer), PATIENCE));
        CHECK_EQ(fabosd_wakeup_drain(race->answer), 1);
    }
    race->waker_sleeps = false;
}

/* Spinning lands each wake on the start of a wait, but only while both threads have a CPU. Without
 * one an answer costs two context switches, so then only the last wake of a burst awaits it. */
static void *send_wakes(void *arg)
{
    struct race *race = arg;
    bool in_step = true;
    for (int round = 1; round <= race->rounds; round++) {
        atomic_store_explicit(&race->sent, round, memory_order_relaxed);
        CHECK_OK(fabosd_pollset_wake(race->set));
        in_step = (in_step || round % 1024 == 0) && spin_for_answer(race, round);
        if (!in_step && round % 16 == 0)
            sleep_for_answer(race, round);
    }
    return NULL;
}

TEST(no_wake_of_a_million_is_lost_to_the_start_of_a_wait)
{
    struct race race = {.set = open_set(), .rounds = test_rounds(1000000)};
    CHECK_OK(fabosd_wakeup_open(&race.answer));
    pthread_t waker;
    CHECK_OK(pthread_create(&waker, NULL, send_wakes, &race));
    uint64_t seed = 1;
    while (race.answered < race.rounds) {
        for (volatile uint32_t delay = random_below(&seed, 512); delay > 0; delay--)
            continue;
        expect_woken(race.set);
        race.answered = atomic_load_explicit(&race.sent, memory_order_relaxed);
        if (race.waker_sleeps)
            CHECK_OK(fabosd_wakeup_signal(race.answer));
    }
    CHECK_OK(pthread_join(waker, NULL));
    fabosd_wakeup_close(race.answer);
    fabosd_pollset_close(race.set);
}

static _Atomic(struct fabosd_pollset *) timed_set;

static void wake_timed_set(int signal_number)
{
    (void)signal_number;
    (void)fabosd_pollset_wake(timed_set);
}

/* A timer cuts in at any instruction, also where threads never run side by side. The delay varies
 * where it lands. A lost wake leaves the wait asleep. */
TEST(no_wake_from_a_timer_is_lost_to_the_start_of_a_wait)
{
    timed_set = open_set();
    CHECK_OK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake_timed_set}, NULL));
    uint64_t seed = 1;
    const int64_t end = fabosd_clock_ns() + FABOSD_MSEC(200);
    do {
        CHECK_OK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 10}, NULL));
        const int64_t start = fabosd_clock_ns() + random_below(&seed, 20000);
        while (fabosd_clock_ns() < start)
            continue;
        struct fabosd_event event;
        CHECK_EQ(fabosd_pollset_wait(timed_set, &event, 1, FABOSD_FOREVER), 0);
    } while (fabosd_clock_ns() < end);
    fabosd_pollset_close(timed_set);
}

/* Registers ready descriptors one after the other, each until the waiter has seen it. */
struct churner {
    struct fabosd_pollset *set;
    pthread_t thread;
    struct fabosd_wakeup *seen;
    struct lease {
        struct churner *churner;
        atomic_bool seen;
        _Atomic int64_t ended_in_wait; /* the last that had begun when the delete returned */
    } leases[300];
};

static _Atomic int64_t waits_begun;
static atomic_int churners_left;

static void *churn(void *arg)
{
    struct churner *churner = arg;
    const int source = open_readable_pair().near;
    for (int i = 0; i < test_rounds(COUNT(churner->leases)); i++) {
        struct lease *lease = &churner->leases[i];
        lease->churner = churner;
        lease->ended_in_wait = INT64_MAX;
        const int fd = dup(source);
        CHECK_OK(fabosd_pollset_add(churner->set, fd, FABOSD_IN, lease));
        CHECK(is_readable(fabosd_wakeup_fd(churner->seen), PATIENCE));
        CHECK_EQ(fabosd_wakeup_drain(churner->seen), 1);
        CHECK_OK(fabosd_pollset_del(churner->set, fd));
        lease->ended_in_wait = waits_begun;
        CHECK_OK(close(fd));
    }
    churners_left--;
    CHECK_OK(fabosd_pollset_wake(churner->set));
    return NULL;
}

static void note_event(struct lease *lease, int64_t wait)
{
    CHECK(wait <= lease->ended_in_wait);
    if (!atomic_exchange(&lease->seen, true))
        CHECK_OK(fabosd_wakeup_signal(lease->churner->seen));
}

TEST(waiter_sees_each_add_and_nothing_deleted_before_it_began)
{
    static struct churner churners[3];
    struct fabosd_pollset *set = open_set();
    churners_left = COUNT(churners);
    for (size_t i = 0; i < COUNT(churners); i++) {
        churners[i].set = set;
        CHECK_OK(fabosd_wakeup_open(&churners[i].seen));
        CHECK_OK(pthread_create(&churners[i].thread, NULL, churn, &churners[i]));
    }
    while (churners_left > 0) {
        struct fabosd_event events[2];
        const int64_t wait = ++waits_begun;
        const int count = fabosd_pollset_wait(set, events, COUNT(events), FABOSD_FOREVER);
        CHECK(count >= 0);
        for (int i = 0; i < count; i++)
            note_event(events[i].context, wait);
    }
    for (size_t i = 0; i < COUNT(churners); i++) {
        CHECK_OK(pthread_join(churners[i].thread, NULL));
        fabosd_wakeup_close(churners[i].seen);
    }
    fabosd_pollset_close(set);
}
