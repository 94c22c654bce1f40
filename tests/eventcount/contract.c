/* The contract of event counts, among threads and processes. */
#include "support/test.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#define LONG_WAIT FABOSD_MSEC(60000)

enum {
    CROWD = 4
};

struct shared {
    struct fabosd_eventcount there, back;
    atomic_int arrived;
    int ball; /* plain, so that only the counts order its accesses */
    int rounds;
};

static struct fabosd_shm *segment;

static struct shared *new_shared(void)
{
    CHECK_OK(fabosd_shm_create(&segment, NULL, sizeof(struct shared), NULL));
    return fabosd_shm_addr(segment);
}

/* The same memory at another address, as an unrelated process has it. */
static struct shared *mapped_again(void)
{
    static struct fabosd_shm *again;
    CHECK_OK(fabosd_shm_attach_fd(&again, fabosd_shm_fd(segment), NULL));
    return fabosd_shm_addr(again);
}

static void await_sleeper(const struct fabosd_eventcount *count)
{
    while (__atomic_load_n(&count->opaque[1], __ATOMIC_SEQ_CST) == 0)
        (void)sched_yield();
}

TEST(signal_before_the_wait_is_kept_and_one_before_the_read_is_not)
{
    struct fabosd_eventcount count = {0};
    const uint32_t seen = fabosd_eventcount_read(&count);
    CHECK_EQ(fabosd_eventcount_wait(&count, seen, 0), -ETIMEDOUT);
    fabosd_eventcount_signal(&count);
    CHECK_OK(fabosd_eventcount_wait(&count, seen, 0));
    CHECK_OK(fabosd_eventcount_wait(&count, seen, FABOSD_FOREVER));
    CHECK_EQ(fabosd_eventcount_wait(&count, fabosd_eventcount_read(&count), 1), -ETIMEDOUT);
}

TEST(timeout_is_never_early_and_signals_do_not_end_it)
{
    static const int64_t timeouts[] = {1, 20000, 300000, FABOSD_MSEC(30)};
    struct fabosd_eventcount count = {0};
    interrupt_every(FABOSD_MSEC(1));
    for (size_t i = 0; i < COUNT(timeouts); i++) {
        const int64_t start = fabosd_clock_ns();
        CHECK_EQ(fabosd_eventcount_wait(&count, 0, timeouts[i]), -ETIMEDOUT);
        CHECK(fabosd_clock_ns() - start >= timeouts[i]);
    }
}

static void sleep_once(void *timeout)
{
    struct shared *shared = mapped_again();
    const uint32_t seen = fabosd_eventcount_read(&shared->there);
    shared->arrived++;
    CHECK_OK(fabosd_eventcount_wait(&shared->there, seen, *(const int64_t *)timeout));
    CHECK_EQ(shared->ball, 7);
}

TEST(one_signal_wakes_every_process_whatever_its_timeout)
{
    static int64_t timeouts[CROWD] = {FABOSD_FOREVER, INT64_MIN, INT64_MAX, LONG_WAIT};
    struct shared *shared = new_shared();
    pid_t sleepers[CROWD];
    for (int i = 0; i < CROWD; i++)
        sleepers[i] = child_start(sleep_once, &timeouts[i]);
    while (shared->arrived < CROWD)
        (void)sched_yield();
    await_sleeper(&shared->there);
    shared->ball = 7;
    fabosd_eventcount_signal(&shared->there);
    for (int i = 0; i < CROWD; i++)
        child_finish(sleepers[i]);
}

TEST(killed_sleeper_holds_up_nobody)
{
    static int64_t forever = FABOSD_FOREVER;
    struct shared *shared = new_shared();
    const pid_t victim = child_start(sleep_once, &forever);
    await_sleeper(&shared->there);
    child_kill(victim);
    const pid_t survivor = child_start(sleep_once, &forever);
    while (shared->arrived < 2)
        (void)sched_yield();
    shared->ball = 7;
    fabosd_eventcount_signal(&shared->there);
    child_finish(survivor);
}

/* A lost wake would leave both sides asleep. */
static void play(struct shared *shared, bool serves, uint32_t first)
{
    struct fabosd_eventcount *mine = serves ? &shared->back : &shared->there;
    struct fabosd_eventcount *theirs = serves ? &shared->there : &shared->back;
    uint64_t seed = serves;
    for (int round = 0; round < shared->rounds; round++) {
        if (!serves)
            CHECK_OK(fabosd_eventcount_wait(mine, first + (uint32_t)round, FABOSD_FOREVER));
        CHECK_EQ(shared->ball++, 2 * round + !serves);
        /* Around the end of the other side's spin, and its way into the sleep. */
        if (random_below(&seed, 8) == 0) {
            const int64_t until = fabosd_clock_ns() + random_below(&seed, 80000);
            while (fabosd_clock_ns() < until)
                continue;
        }
        fabosd_eventcount_signal(theirs);
        if (serves)
            CHECK_OK(fabosd_eventcount_wait(mine, first + (uint32_t)round, FABOSD_FOREVER));
    }
}

/* So that the counts, and the keys made from them, wrap during the game. */
#define FIRST (UINT32_MAX - 50)

static struct shared *new_game(void)
{
    struct shared *shared = new_shared();
    shared->rounds = 100 + test_rounds(layer_has("futex") ? 5000 : 500);
    shared->there.opaque[0] = shared->back.opaque[0] = FIRST;
    return shared;
}

static void return_serves(void *unused)
{
    (void)unused;
    play(mapped_again(), false, FIRST);
}

TEST(processes_lose_no_wake_in_a_ping_pong)
{
    struct shared *shared = new_game();
    const pid_t child = child_start(return_serves, NULL);
    play(shared, true, FIRST);
    child_finish(child);
}

static void play_one_side(void *shared, int index)
{
    play(shared, index == 0, FIRST);
}

static void run_threads(int count, fabosd_thread_body *body, void *arg)
{
    struct fabosd_threads *group = NULL;
    CHECK_OK(fabosd_threads_start(&group, count, body, arg, NULL, NULL));
    CHECK_OK(fabosd_threads_release(group));
    fabosd_threads_close(group);
}

TEST(threads_see_what_was_written_before_a_signal)
{
    run_threads(2, play_one_side, new_game());
}

/* All sleep on one count and all signal it, but only one can go on at a time. */
static void pass_the_baton(void *arg, int index)
{
    struct shared *shared = arg;
    for (;;) {
        const uint32_t seen = fabosd_eventcount_read(&shared->there);
        const int passes = shared->arrived;
        if (passes >= shared->rounds)
            return;
        if (passes % CROWD != index) {
            CHECK_OK(fabosd_eventcount_wait(&shared->there, seen, FABOSD_FOREVER));
        } else {
            CHECK_EQ(shared->arrived++, passes);
            fabosd_eventcount_signal(&shared->there);
        }
    }
}

TEST(crowd_on_one_count_loses_no_wake)
{
    run_threads(CROWD, pass_the_baton, new_game());
}

TEST(version_1_has_its_words_in_fixed_places)
{
    _Static_assert(sizeof(struct fabosd_eventcount) == 16, "the stored size");
    _Static_assert(_Alignof(struct fabosd_eventcount) == 4, "the stored alignment");
    struct fabosd_eventcount count;
    memcpy(&count, (const uint32_t[]){41, 0, 0, 0xabcdef}, sizeof count);
    CHECK_EQ(fabosd_eventcount_read(&count), 41);
    CHECK_EQ(fabosd_eventcount_wait(&count, 41, 1), -ETIMEDOUT);
    CHECK_OK(memcmp(&count, (const uint32_t[]){41, 83, 1, 0xabcdef}, sizeof count));
    fabosd_eventcount_signal(&count);
    CHECK_OK(memcmp(&count, (const uint32_t[]){42, 0, 1, 0xabcdef}, sizeof count));
}
