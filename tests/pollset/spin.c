/* What the doorbell of FABOSD_POLLSET_SPIN must survive. */
#include "pollset/fixture.h"
#include "support/machine.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* A set with one idle socket. */
struct watched {
    struct fabosd_pollset *set;
    struct pair pair;
};

static struct watched open_watched(void)
{
    const struct watched watched = {open_set(), open_pair()};
    watch(watched.set, watched.pair.near, FABOSD_IN);
    return watched;
}

/* The very next wait reports a byte, and so does the one after. */
static void expect_byte_at_once(const struct watched *watched)
{
    put_byte(watched->pair.far);
    for (int i = 0; i < 2; i++) {
        struct fabosd_event event;
        CHECK_EQ(fabosd_pollset_wait(watched->set, &event, 1, 0), 1);
        CHECK_EQ(event.fd, watched->pair.near);
    }
    take_byte(watched->pair.near);
}

static void *take_over(void *watched)
{
    expect_byte_at_once(watched);
    spin_idly(((struct watched *)watched)->set, SPINS_TO_TAKE_OVER);
    return NULL;
}

static void take_over_and_exit(struct watched *watched)
{
    pthread_t thread;
    CHECK_OK(pthread_create(&thread, NULL, take_over, watched));
    CHECK_OK(pthread_join(thread, NULL));
}

static int count_ring_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    CHECK(maps != NULL);
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, maps) != NULL;)
        count += strstr(line, "io_uring") != NULL;
    CHECK_OK(fclose(maps));
    return count;
}

TEST(event_is_seen_at_once_after_any_number_of_empty_waits)
{
    const struct watched watched = open_watched();
    for (int spins = 0; spins <= SPINS_TO_ARM; spins++) {
        spin_idly(watched.set, spins);
        expect_byte_at_once(&watched);
    }
    fabosd_pollset_close(watched.set);
}

static atomic_bool byte_is_put;

static void *put_byte_soon(void *fd)
{
    CHECK_OK(poll(NULL, 0, 1));
    put_byte(*(int *)fd);
    byte_is_put = true;
    return NULL;
}

/* The waiter stays out of the kernel, where it would catch up on work that is queued on it. */
TEST(two_sets_of_one_thread_both_ring)
{
    struct fabosd_pollset *sets[] = {open_set(), open_set()};
    struct pair pair = open_pair();
    watch(sets[0], pair.near, FABOSD_IN);
    watch(sets[1], pair.near, FABOSD_IN);
    for (int round = 0; round < test_rounds(20); round++) {
        spin_idly(sets[0], SPINS_TO_ARM);
        spin_idly(sets[1], SPINS_TO_ARM);
        byte_is_put = false;
        pthread_t writer;
        CHECK_OK(pthread_create(&writer, NULL, put_byte_soon, &pair.far));
        while (!byte_is_put)
            continue;
        struct fabosd_event event;
        CHECK_EQ(fabosd_pollset_wait(sets[round % 2], &event, 1, 0), 1);
        CHECK_EQ(fabosd_pollset_wait(sets[1 - round % 2], &event, 1, 0), 1);
        CHECK_OK(pthread_join(writer, NULL));
        take_byte(pair.near);
    }
    fabosd_pollset_close(sets[0]);
    fabosd_pollset_close(sets[1]);
}

TEST(events_outlive_the_thread_that_armed_and_nothing_leaks)
{
    const int before = count_open_fds();
    struct watched watched = open_watched();
    const int mappings = count_ring_mappings();
    CHECK(mappings > 0);
    for (int i = 0; i < 3; i++)
        take_over_and_exit(&watched);
    expect_byte_at_once(&watched);
    CHECK(fabosd_pollset_spins(watched.set));
    CHECK_EQ(count_ring_mappings(), mappings);
    fabosd_pollset_close(watched.set);
    close_pair(watched.pair);
    CHECK_EQ(count_ring_mappings(), 0);
    CHECK_EQ(count_open_fds(), before);
}

TEST(doorbell_follows_a_rebuild)
{
    const struct watched watched = open_watched();
    put_byte(delete_too_late(watched.set).far);
    spin_idly(watched.set, SPINS_TO_ARM);
    expect_byte_at_once(&watched);
    fabosd_pollset_close(watched.set);
}

TEST(new_doorbell_avoids_a_number_that_is_closed_but_registered)
{
    const int closed = open_pair().near;
    struct watched watched = open_watched();
    watch(watched.set, closed, FABOSD_IN);
    CHECK_OK(close(closed));
    take_over_and_exit(&watched);
    CHECK(fabosd_pollset_spins(watched.set) && fcntl(closed, F_GETFD) < 0);
    CHECK_OK(fabosd_pollset_del(watched.set, closed));
    expect_byte_at_once(&watched);
    fabosd_pollset_close(watched.set);
}

/* epoll_wait is among the calls that the kernel never restarts. */
TEST(ringing_interrupts_no_call_of_the_program)
{
    struct watched watched = open_watched();
    const int own = epoll_create1(0);
    for (int round = 0; round < test_rounds(10); round++) {
        spin_idly(watched.set, SPINS_TO_ARM);
        pthread_t writer;
        CHECK_OK(pthread_create(&writer, NULL, put_byte_soon, &watched.pair.far));
        struct epoll_event event;
        while (!is_readable(watched.pair.near, 0))
            CHECK_EQ(epoll_wait(own, &event, 1, 5), 0);
        CHECK_OK(pthread_join(writer, NULL));
        expect_only(watched.set, watched.pair.near, FABOSD_IN);
        take_byte(watched.pair.near);
    }
    fabosd_pollset_close(watched.set);
}

/* The kernel dismantles a ring in the background, and interrupts the thread that made it. */
TEST(closing_one_set_does_not_end_a_wait_on_another)
{
    struct fabosd_pollset *set = open_set();
    fabosd_pollset_close(open_set());
    struct fabosd_event event;
    const int64_t start = fabosd_clock_ns();
    CHECK_EQ(fabosd_pollset_wait(set, &event, 1, FABOSD_MSEC(100)), 0);
    CHECK(fabosd_clock_ns() - start >= FABOSD_MSEC(100));
    fabosd_pollset_close(set);
}

static int mentions;

static void count_mentions(void *arg, enum fabosd_log_level level, const char *message)
{
    (void)arg;
    mentions += level == FABOSD_LOG_INFO && strstr(message, "FABOSD_POLLSET_SPIN") != NULL;
}

static const struct fabosd_logger logger = {count_mentions, NULL, FABOSD_LOG_INFO};

static void expect_fallback(enum fabosd_poll_backend backend, int cause)
{
    struct watched watched = {NULL, open_pair()};
    struct fabosd_pollset_opts opts = {.backend = backend, .flags = FABOSD_POLLSET_REQUIRE_SPIN};
    const int before = count_open_fds();
    CHECK_EQ(fabosd_pollset_open(&watched.set, &opts), cause);
    CHECK(watched.set == NULL && count_open_fds() == before && count_ring_mappings() == 0);

    mentions = 0;
    opts.flags = FABOSD_POLLSET_SPIN;
    CHECK_OK(fabosd_pollset_open(&watched.set, &opts));
    CHECK(!fabosd_pollset_spins(watched.set));
    watch(watched.set, watched.pair.near, FABOSD_IN);
    spin_idly(watched.set, SPINS_TO_TAKE_OVER);
    expect_byte_at_once(&watched);
    CHECK_EQ(mentions, 1);
    fabosd_pollset_close(watched.set);
}

/* The latest filter has the last word. EINVAL is an older kernel's answer to our flags. */
TEST(denied_or_old_io_uring_falls_back_and_says_so)
{
    fabosd_pollset_close(open_set());
    fabosd_log_set(&logger);
    expect_fallback(FABOSD_POLL_POLL, -ENOSYS);
    refuse_call(SYS_io_uring_enter, EPERM);
    expect_fallback(FABOSD_POLL_EPOLL, -EPERM);
    static const int refusals[] = {EPERM, ENOSYS, EINVAL, ENOMEM};
    for (size_t i = 0; i < COUNT(refusals); i++) {
        refuse_call(SYS_io_uring_setup, (unsigned)refusals[i]);
        expect_fallback(FABOSD_POLL_EPOLL, refusals[i] == EINVAL ? -ENOSYS : -refusals[i]);
    }
}

TEST(later_denial_ends_spinning_and_says_so)
{
    struct watched watched = open_watched();
    fabosd_log_set(&logger);
    refuse_call(SYS_io_uring_enter, EPERM);
    take_over(&watched);
    take_over(&watched);
    CHECK(!fabosd_pollset_spins(watched.set));
    CHECK_EQ(mentions, 1);
    fabosd_pollset_close(watched.set);
}

TEST(shortage_of_descriptors_only_suspends_spinning)
{
    struct watched watched = open_watched();
    take_over_and_exit(&watched);
    struct rlimit limit;
    CHECK_OK(getrlimit(RLIMIT_NOFILE, &limit));
    CHECK_OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}));
    take_over(&watched);
    CHECK_OK(setrlimit(RLIMIT_NOFILE, &limit));
    CHECK(!fabosd_pollset_spins(watched.set));
    take_over(&watched);
    CHECK(fabosd_pollset_spins(watched.set));
    expect_byte_at_once(&watched);
    fabosd_pollset_close(watched.set);
}
