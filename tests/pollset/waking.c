/* Wakes, and what other threads do while one waits. */
#include "pollset/fixture.h"

#include <signal.h>

TEST(wakes_before_a_wait_merge_and_end_only_that_wait)
{
    struct fabosd_pollset *set = open_set();
    for (int i = 0; i < 3; i++)
        CHECK_OK(fabosd_pollset_wake(set));
    expect_woken(set);
    expect_quiet(set);
    fabosd_pollset_close(set);
}

TEST(wake_does_not_hide_events)
{
    struct fabosd_pollset *set = open_set();
    const struct pair pair = open_readable_pair();
    watch(set, pair.near, FABOSD_IN);
    CHECK_OK(fabosd_pollset_wake(set));
    expect_only(set, pair.near, FABOSD_IN);
    take_byte(pair.near);
    expect_quiet(set);
    fabosd_pollset_close(set);
}

TEST(second_waiter_is_refused_and_a_wake_ends_the_first)
{
    struct fabosd_pollset *set = open_set();
    struct sleeper sleeper;
    struct fabosd_event event;
    sleeper_start(&sleeper, set);
    CHECK_EQ(fabosd_pollset_wait(set, &event, 1, FABOSD_FOREVER), -EBUSY);
    CHECK_OK(fabosd_pollset_wake(set));
    CHECK_EQ(sleeper_finish(&sleeper), 0);
    expect_quiet(set);
    fabosd_pollset_close(set);
}

static void expect_sleeper_gets(struct sleeper *sleeper, int fd, uint32_t events)
{
    CHECK_EQ(sleeper_finish(sleeper), 1);
    CHECK_EQ(sleeper->event.fd, fd);
    CHECK_EQ(sleeper->event.events, events);
    CHECK(sleeper->event.context == context_of(fd));
}

TEST(sleeper_sees_an_added_socket_or_file)
{
    struct fabosd_pollset *set = open_set();
    const int fds[] = {open_readable_pair().near, open_file()};
    for (size_t i = 0; i < COUNT(fds); i++) {
        struct sleeper sleeper;
        sleeper_start(&sleeper, set);
        watch(set, fds[i], FABOSD_IN);
        expect_sleeper_gets(&sleeper, fds[i], FABOSD_IN);
        CHECK_OK(fabosd_pollset_del(set, fds[i]));
    }
    fabosd_pollset_close(set);
}

TEST(sleeper_sees_changed_events_and_context)
{
    struct fabosd_pollset *set = open_set();
    const int fd = open_pair().near;
    struct sleeper sleeper;
    CHECK_OK(fabosd_pollset_add(set, fd, FABOSD_IN, NULL));
    sleeper_start(&sleeper, set);
    CHECK_OK(fabosd_pollset_mod(set, fd, FABOSD_OUT, context_of(fd)));
    expect_sleeper_gets(&sleeper, fd, FABOSD_OUT);
    fabosd_pollset_close(set);
}

TEST(sleeper_sleeps_on_after_a_delete)
{
    struct fabosd_pollset *set = open_set();
    const struct pair deleted = open_pair();
    const struct pair kept = open_pair();
    struct sleeper sleeper;
    watch(set, deleted.near, FABOSD_IN);
    watch(set, kept.near, FABOSD_IN);
    sleeper_start(&sleeper, set);
    CHECK_OK(fabosd_pollset_del(set, deleted.near));
    put_byte(deleted.far);
    put_byte(kept.far);
    expect_sleeper_gets(&sleeper, kept.near, FABOSD_IN);
    fabosd_pollset_close(set);
}

/* A kernel holds on to what poll(2) sleeps on. */
TEST(peer_sees_the_end_of_a_socket_deleted_and_closed_beneath_a_sleeper)
{
    struct fabosd_pollset *set = open_set();
    const struct pair pair = open_pair();
    struct sleeper sleeper;
    watch(set, pair.near, FABOSD_IN);
    sleeper_start(&sleeper, set);
    CHECK_OK(fabosd_pollset_del(set, pair.near));
    CHECK_OK(close(pair.near));
    CHECK_EQ(poll(&(struct pollfd){.fd = pair.far, .events = POLLIN}, 1, 120000), 1);
    CHECK(!sleeper.done);
    CHECK_OK(fabosd_pollset_wake(set));
    CHECK_EQ(sleeper_finish(&sleeper), 0);
    fabosd_pollset_close(set);
}

TEST(set_grows_to_thousands_while_a_thread_sleeps)
{
    enum {
        MANY = 3000
    };
    need_descriptors(MANY + 100);
    struct fabosd_pollset *set = open_set();
    const int idle = open_pair().near;
    struct sleeper sleeper;
    sleeper_start(&sleeper, set);
    for (int i = 0; i < MANY; i++)
        watch(set, dup(idle), FABOSD_IN);
    const struct pair last = open_pair();
    watch(set, last.near, FABOSD_IN);
    CHECK(!sleeper.done);
    put_byte(last.far);
    expect_sleeper_gets(&sleeper, last.near, FABOSD_IN);
    fabosd_pollset_close(set);
}

static _Atomic(struct fabosd_pollset *) signalled_set;
static atomic_bool errno_was_kept;

static void wake_from_handler(int signal_number)
{
    (void)signal_number;
    const int saved = errno;
    errno = EDOM;
    errno_was_kept = fabosd_pollset_wake(signalled_set) == 0 && errno == EDOM;
    errno = saved;
}

TEST(signal_handler_wakes_the_thread_that_it_interrupts)
{
    struct sleeper sleeper;
    signalled_set = open_set();
    CHECK_OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = wake_from_handler}, NULL));
    sleeper_start(&sleeper, signalled_set);
    CHECK_OK(pthread_kill(sleeper.thread, SIGUSR1));
    CHECK_EQ(sleeper_finish(&sleeper), 0);
    CHECK(errno_was_kept);
    fabosd_pollset_close(signalled_set);
}
