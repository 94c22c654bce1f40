/* What the kqueue backend must do because of kqueue's own ways. */
#include "pollset/fixture.h"
#include "support/faults.h"

#include <fcntl.h>

TEST(file_at_its_end_is_readable_at_once)
{
    struct fabosd_pollset *set = open_set();
    struct fabosd_event event;
    watch(set, open_file(), FABOSD_IN);
    CHECK_EQ(fabosd_pollset_wait(set, &event, 1, 0), 1);
    fabosd_pollset_close(set);
}

TEST(pipe_whose_reader_left_before_the_add_is_ready)
{
    struct fabosd_pollset *set = open_set();
    int ends[2];
    CHECK_OK(pipe(ends));
    CHECK_OK(close(ends[0]));
    watch(set, ends[1], FABOSD_OUT);
    expect_only(set, ends[1], FABOSD_OUT);
    CHECK_OK(fabosd_pollset_del(set, ends[1]));
    expect_quiet(set);
    fabosd_pollset_close(set);
}

TEST(another_set_can_be_watched_both_ways_and_is_only_readable)
{
    struct fabosd_pollset *outer = open_set();
    struct fabosd_pollset *inner = open_set();
    const int fd = fabosd_pollset_fd(inner);
    watch(outer, fd, IN_OUT);
    expect_quiet(outer);
    CHECK_OK(fabosd_pollset_wake(inner));
    expect_only(outer, fd, FABOSD_IN);
    fabosd_pollset_close(outer);
    fabosd_pollset_close(inner);
}

/* A socket takes a change for each direction, and a file one to add and one to trigger. */
TEST(failure_of_the_second_change_undoes_the_first)
{
    struct fabosd_pollset *set = open_set();
    const int nested = fabosd_pollset_fd(set);
    const int fds[] = {open_readable_pair().near, open_file()};
    for (size_t i = 0; i < COUNT(fds); i++) {
        fault_fail("kevent", 1, 1, ENOMEM);
        CHECK_EQ(fabosd_pollset_add(set, fds[i], IN_OUT, NULL), -ENOMEM);
        CHECK_EQ(fault_stop(), 3);
        CHECK(!is_readable(nested, 0));
    }
    fabosd_pollset_close(set);
}

static void reuse_number_and_close(void *set)
{
    const int number = fabosd_pollset_fd(set);
    CHECK_EQ(fcntl(number, F_GETFD), -1);
    CHECK_EQ(dup2(STDERR_FILENO, number), number);
    fabosd_pollset_close(set);
    CHECK(fcntl(number, F_GETFD) >= 0);
}

TEST(child_spares_the_file_that_took_the_kqueues_number)
{
    struct fabosd_pollset *set = open_set();
    CHECK_EQ(fcntl(fabosd_pollset_fd(set), F_GETFD), FD_CLOEXEC);
    child_finish(child_start(reuse_number_and_close, set));
    fabosd_pollset_close(set);
}

/* Returns a watched pipe whose filter the kernel has removed, and whose stand-in then failed. */
static int lose_filter(struct fabosd_pollset *set)
{
    struct fabosd_event event;
    int ends[2];
    CHECK_OK(pipe(ends));
    watch(set, ends[1], FABOSD_OUT);
    CHECK_OK(close(ends[0]));
    fault_fail("kevent", 1, 1, ENOMEM);
    CHECK_EQ(fabosd_pollset_wait(set, &event, 1, 0), -ENOMEM);
    fault_stop();
    return ends[1];
}

TEST(filter_that_the_kernel_removed_is_replaced_after_a_failure_too)
{
    struct fabosd_pollset *set = open_set();
    const int fd = lose_filter(set);
    for (int i = 0; i < 2; i++)
        CHECK_EQ(expect_only(set, fd, FABOSD_OUT), FABOSD_HUP);
    fabosd_pollset_close(set);
}

TEST(removed_filter_of_a_deleted_registration_gets_no_stand_in)
{
    struct fabosd_pollset *set = open_set();
    const int fd = lose_filter(set);
    CHECK_OK(fabosd_pollset_del(set, fd));
    CHECK_EQ(dup2(open_pair().near, fd), fd);
    watch(set, fd, FABOSD_IN);
    expect_quiet(set);
    CHECK(!is_readable(fabosd_pollset_fd(set), 0));
    fabosd_pollset_close(set);
}

/* The two changes add and trigger the stand-in, so no filter of the device's own has been tried. */
TEST(dev_null_gets_a_stand_in_at_once)
{
    struct fabosd_pollset *set = open_set();
    const int fd = open("/dev/null", O_RDONLY);
    fault_count("kevent");
    watch(set, fd, FABOSD_IN);
    CHECK_EQ(fault_stop(), 2);
    CHECK_EQ(expect_only(set, fd, FABOSD_IN), 0);
    fabosd_pollset_close(set);
}
