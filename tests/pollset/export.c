/* Waiting for a pollset in another loop: the nested descriptor and the snapshot. */
#include "pollset/fixture.h"

#include <fcntl.h>

/* Checks that a loop around a set without events gets to sleep. A kqueue is readable until a wait
 * has found nothing, so it may wake that loop once more, as the declaration allows. */
static void expect_settled(struct fabosd_pollset *set, int fd)
{
    if (layer_has("pollset-kqueue") && is_readable(fd, 0))
        spin_idly(set, 1);
    CHECK(!is_readable(fd, 0));
}

/* Answers a readable descriptor as a loop would, and checks that this settles it. */
static void expect_signal_without_events(struct fabosd_pollset *set, int fd)
{
    struct fabosd_event event;
    CHECK(is_readable(fd, 0));
    CHECK_EQ(fabosd_pollset_wait(set, &event, 1, 0), 0);
    expect_settled(set, fd);
}

static int first_entry_of(struct fabosd_pollset *set)
{
    struct pollfd fds[8];
    const int count = fabosd_pollset_snapshot(set, fds, COUNT(fds), NULL);
    CHECK(count >= 1 && count <= (int)COUNT(fds));
    CHECK_EQ(fds[0].events, POLLIN);
    return fds[0].fd;
}

TEST(nested_descriptor_is_one_for_life_or_lacking)
{
    struct fabosd_pollset *set = open_set();
    const int nested = fabosd_pollset_fd(set);
    CHECK(layer_can_nest() ? nested >= 0 : nested == -ENOSYS);
    expect_quiet(set);
    CHECK_EQ(fabosd_pollset_fd(set), nested);
    fabosd_pollset_close(set);
    CHECK_EQ(fcntl(nested, F_GETFD), -1);
}

TEST(nested_descriptor_follows_registrations_made_before_and_after)
{
    struct fabosd_pollset *set = open_set();
    const struct pair pair = open_pair();
    watch(set, pair.near, FABOSD_IN);
    const int nested = nested_fd_of(set);
    CHECK(!is_readable(nested, 0));
    put_byte(pair.far);
    CHECK(is_readable(nested, 0));
    expect_only(set, pair.near, FABOSD_IN);
    CHECK(is_readable(nested, 0));
    take_byte(pair.near);
    expect_settled(set, nested);

    CHECK_OK(fabosd_pollset_mod(set, pair.near, FABOSD_OUT, NULL));
    CHECK(is_readable(nested, 0));
    CHECK_OK(fabosd_pollset_del(set, pair.near));
    CHECK(!is_readable(nested, 0));
    watch(set, open_file(), FABOSD_IN);
    CHECK(is_readable(nested, 0));
    fabosd_pollset_close(set);
}

TEST(nested_descriptor_keeps_showing_a_pipe_whose_reader_left)
{
    struct fabosd_pollset *set = open_set();
    const int nested = nested_fd_of(set);
    int ends[2];
    CHECK_OK(pipe(ends));
    watch(set, ends[1], FABOSD_OUT);
    CHECK_OK(close(ends[0]));
    for (int i = 0; i < 3; i++) {
        CHECK(is_readable(nested, 0));
        expect_only(set, ends[1], FABOSD_OUT);
    }
    CHECK_OK(fabosd_pollset_del(set, ends[1]));
    expect_settled(set, nested);
    fabosd_pollset_close(set);
}

static void check_wakes_show_in(int (*hand_out)(struct fabosd_pollset *set))
{
    struct fabosd_pollset *set = open_set();
    CHECK_OK(fabosd_pollset_wake(set));
    const int fd = hand_out(set);
    expect_signal_without_events(set, fd);
    CHECK_OK(fabosd_pollset_wake(set));
    CHECK_OK(fabosd_pollset_wake(set));
    expect_signal_without_events(set, fd);
    expect_quiet(set);
    fabosd_pollset_close(set);
}

TEST(nested_descriptor_shows_wakes_from_before_and_after)
{
    check_wakes_show_in(nested_fd_of);
}

TEST(snapshot_shows_wakes_from_before_and_after)
{
    check_wakes_show_in(first_entry_of);
}

static void check_old_wakes_do_not_show_in(int (*hand_out)(struct fabosd_pollset *set))
{
    struct fabosd_pollset *set = open_set();
    for (int i = 0; i < 3; i++) {
        struct sleeper sleeper;
        sleeper_start(&sleeper, set);
        CHECK_OK(fabosd_pollset_wake(set));
        CHECK_EQ(sleeper_finish(&sleeper), 0);
    }
    expect_quiet(set);
    CHECK(!is_readable(hand_out(set), 0));
    fabosd_pollset_close(set);
}

TEST(wakes_that_ended_a_sleep_do_not_show_later)
{
    check_old_wakes_do_not_show_in(first_entry_of);
    if (layer_can_nest())
        check_old_wakes_do_not_show_in(nested_fd_of);
}

TEST(set_nests_in_another_also_across_a_late_delete)
{
    struct fabosd_pollset *inner = open_set();
    const int nested = nested_fd_of(inner);
    struct fabosd_pollset *outer = open_set();
    const struct pair pair = open_pair();
    watch(inner, pair.near, FABOSD_IN);
    watch(outer, nested, FABOSD_IN);

    for (int round = 0; round < 3; round++) {
        struct sleeper sleeper;
        sleeper_start(&sleeper, outer);
        put_byte(pair.far);
        CHECK_EQ(sleeper_finish(&sleeper), 1);
        CHECK_EQ(sleeper.event.fd, nested);
        expect_only(inner, pair.near, FABOSD_IN);
        take_byte(pair.near);

        put_byte(delete_too_late(inner).far);
        expect_quiet(inner);
        expect_quiet(outer);
        CHECK_EQ(fabosd_pollset_fd(inner), nested);
    }
    CHECK_OK(fabosd_pollset_wake(inner));
    expect_only(outer, nested, FABOSD_IN);
    fabosd_pollset_close(outer);
    fabosd_pollset_close(inner);
}

static void pause_until_killed(void *arg)
{
    (void)arg;
    for (;;)
        (void)pause();
}

TEST(late_delete_settles_the_nested_descriptor_while_a_child_holds_the_set)
{
    struct fabosd_pollset *set = open_set();
    const int nested = nested_fd_of(set);
    put_byte(delete_too_late(set).far);
    const pid_t child = child_start(pause_until_killed, NULL);
    struct fabosd_event event;
    const int count = fabosd_pollset_wait(set, &event, 1, 0);
    const bool readable = is_readable(nested, 0);
    child_kill(child);
    CHECK_EQ(count, 0);
    CHECK(!readable);
    fabosd_pollset_close(set);
}

TEST(nesting_while_a_closed_descriptor_is_registered_harms_nothing)
{
    if (!layer_can_nest())
        test_skip("the layer lacks pollset-epoll and pollset-kqueue");
    struct fabosd_pollset *set = open_set();
    const struct pair closed = open_pair();
    const struct pair kept = open_readable_pair();
    watch(set, closed.near, FABOSD_IN);
    watch(set, closed.far, FABOSD_IN);
    watch(set, kept.near, FABOSD_IN);
    close_pair(closed);
    const int rc = fabosd_pollset_fd(set);
    CHECK(backend_under_test() == FABOSD_POLL_POLL ? rc == -EBADF : rc >= 0);

    CHECK_OK(fabosd_pollset_del(set, closed.near));
    CHECK_OK(fabosd_pollset_del(set, closed.far));
    CHECK(is_readable(nested_fd_of(set), 0));
    expect_only(set, kept.near, FABOSD_IN);
    fabosd_pollset_close(set);
}

TEST(snapshot_lists_what_asks_for_events)
{
    struct fabosd_pollset *set = open_set();
    const struct pair pair = open_pair();
    watch(set, open_file(), 0);
    watch(set, pair.near, FABOSD_IN | FABOSD_HUP);
    watch(set, pair.far, IN_OUT);
    struct pollfd fds[3];
    uint64_t index = 0;
    CHECK_EQ(fabosd_pollset_snapshot(set, fds, 3, &index), 3);
    CHECK_EQ(index, fabosd_pollset_change_index(set));
    const int near_at = fds[1].fd == pair.near ? 1 : 2;
    CHECK_EQ(fds[near_at].fd, pair.near);
    CHECK_EQ(fds[near_at].events, POLLIN);
    CHECK_EQ(fds[3 - near_at].fd, pair.far);
    CHECK_EQ(fds[3 - near_at].events, POLLIN | POLLOUT);
    CHECK_EQ(poll(fds, 3, 0), 1);
    fabosd_pollset_close(set);
}

TEST(snapshot_that_does_not_fit_only_counts)
{
    struct fabosd_pollset *set = open_set();
    watch(set, open_pair().near, FABOSD_IN);
    struct pollfd entry = {.fd = 77};
    uint64_t index = 77;
    CHECK_EQ(fabosd_pollset_snapshot(set, NULL, 0, NULL), 2);
    CHECK_EQ(fabosd_pollset_snapshot(set, &entry, 1, &index), 2);
    CHECK(entry.fd == 77 && index == 77);
    fabosd_pollset_close(set);
}

TEST(each_change_raises_the_index_and_signals_the_snapshot)
{
    struct fabosd_pollset *set = open_set();
    const int fd = open_pair().near;
    fill(fd);
    const int first = first_entry_of(set);
    watch(set, fd, 0);
    static const uint32_t requests[] = {FABOSD_IN, IN_OUT, 0, FABOSD_OUT};
    for (size_t i = 0; i <= COUNT(requests); i++) {
        const uint64_t before = fabosd_pollset_change_index(set);
        CHECK_OK(i < COUNT(requests) ? fabosd_pollset_mod(set, fd, requests[i], NULL)
                                     : fabosd_pollset_del(set, fd));
        CHECK(fabosd_pollset_change_index(set) > before);
        expect_signal_without_events(set, first);
    }
    fabosd_pollset_close(set);
}

TEST(new_context_leaves_the_snapshot_alone)
{
    struct fabosd_pollset *set = open_set();
    const int fd = open_pair().near;
    watch(set, fd, FABOSD_IN);
    const int first = first_entry_of(set);
    const uint64_t before = fabosd_pollset_change_index(set);
    CHECK_OK(fabosd_pollset_mod(set, fd, FABOSD_IN | FABOSD_ERR, NULL));
    CHECK_EQ(fabosd_pollset_change_index(set), before);
    CHECK(!is_readable(first, 0));
    fabosd_pollset_close(set);
}

TEST(change_signal_and_late_delete_do_not_hide_an_event_from_a_wait_for_one)
{
    struct fabosd_pollset *set = open_set();
    (void)first_entry_of(set);
    put_byte(delete_too_late(set).far);
    const int fd = open_readable_pair().far;
    watch(set, fd, FABOSD_OUT);
    struct fabosd_event event;
    CHECK_EQ(fabosd_pollset_wait(set, &event, 1, 0), 1);
    CHECK_EQ(event.fd, fd);
    fabosd_pollset_close(set);
}
