/* The epoll backend replaces the kernel's set when a registration can no longer be deleted. */
#include "pollset/fixture.h"
#include "support/faults.h"

TEST(rebuild_happens_once_and_only_for_a_registration_that_fires)
{
    struct fabosd_pollset *set = open_set();
    fault_count("epoll_create1");
    const struct pair lingering = delete_too_late(set);
    expect_quiet(set);
    CHECK_EQ(fault_stop(), 0);

    fault_count("epoll_create1");
    put_byte(lingering.far);
    expect_quiet(set);
    expect_quiet(set);
    CHECK_EQ(fault_stop(), 1);
    fabosd_pollset_close(set);
}

TEST(failed_rebuild_is_reported_keeps_the_wake_and_is_tried_again)
{
    struct fabosd_pollset *set = open_set();
    const struct pair pair = open_pair();
    const int nested = nested_fd_of(set);
    watch(set, pair.near, FABOSD_IN);
    put_byte(delete_too_late(set).far);
    CHECK_OK(fabosd_pollset_wake(set));
    const int before = count_open_fds();

    struct fabosd_event events[4];
    fault_fail("epoll_create1", 0, 1, EMFILE);
    CHECK_EQ(fabosd_pollset_wait(set, events, COUNT(events), PATIENCE), -EMFILE);
    for (int skip = 0; skip < 3; skip++) { /* the wakeup, the socket, the nesting */
        fault_fail("epoll_ctl", skip, 1, ENOMEM);
        CHECK_EQ(fabosd_pollset_wait(set, events, COUNT(events), PATIENCE), -ENOMEM);
    }
    (void)fault_stop();
    expect_woken(set);
    CHECK_EQ(count_open_fds(), before);
    CHECK(!is_readable(nested, 0));
    put_byte(pair.far);
    CHECK(is_readable(nested, 0));
    expect_only(set, pair.near, FABOSD_IN);
    fabosd_pollset_close(set);
}

TEST(wake_that_met_a_failed_rebuild_shows_until_a_wait_takes_it)
{
    struct fabosd_pollset *set = open_set();
    const struct pair lingering = delete_too_late(set);
    struct pollfd first;
    CHECK_EQ(fabosd_pollset_snapshot(set, &first, 1, NULL), 1);
    put_byte(lingering.far);
    CHECK_OK(fabosd_pollset_wake(set));

    struct fabosd_event events[4];
    fault_fail("epoll_create1", 0, 1, EMFILE);
    CHECK_EQ(fabosd_pollset_wait(set, events, COUNT(events), PATIENCE), -EMFILE);
    CHECK(is_readable(first.fd, 0));
    take_byte(lingering.near);
    expect_woken(set);
    CHECK(!is_readable(first.fd, 0));
    fabosd_pollset_close(set);
}

TEST(failed_rebuild_does_not_hold_events_back)
{
    struct fabosd_pollset *set = open_set();
    put_byte(delete_too_late(set).far);
    const int file = open_file();
    watch(set, file, FABOSD_IN);
    fault_fail("epoll_create1", 0, -1, EMFILE);
    expect_only(set, file, FABOSD_IN);
    CHECK_EQ(fault_stop(), 1);
    expect_only(set, file, FABOSD_IN);
    fabosd_pollset_close(set);
}

/* Were the nested descriptor to take the closed number, the new set would watch its own watcher. */
TEST(rebuild_copes_with_a_closed_descriptor_that_is_still_registered)
{
    struct fabosd_pollset *set = open_set();
    const int closed = open_pair().near;
    watch(set, closed, FABOSD_IN);
    put_byte(delete_too_late(set).far);
    CHECK_OK(close(closed));
    const int nested = nested_fd_of(set);
    expect_quiet(set);
    CHECK_OK(fabosd_pollset_del(set, closed));
    CHECK(!is_readable(nested, 0));
    fabosd_pollset_close(set);
}
