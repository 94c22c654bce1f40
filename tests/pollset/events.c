/* What a wait reports, and when it ends. */
#include "pollset/fixture.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <sys/socket.h>

TEST(readiness_is_level_triggered)
{
    struct fabosd_pollset *set = open_set();
    const struct pair pair = open_pair();
    watch(set, pair.near, FABOSD_IN);
    expect_quiet(set);
    put_byte(pair.far);
    for (int i = 0; i < 3; i++)
        CHECK_EQ(expect_only(set, pair.near, FABOSD_IN), 0);
    take_byte(pair.near);
    expect_quiet(set);
    fabosd_pollset_close(set);
}

TEST(only_the_requested_directions_are_reported_in_one_event)
{
    struct fabosd_pollset *set = open_set();
    const int fd = open_readable_pair().near;
    watch(set, fd, 0);
    static const uint32_t requests[] = {FABOSD_IN, FABOSD_OUT, IN_OUT,   FABOSD_OUT,
                                        FABOSD_IN, IN_OUT,     FABOSD_IN};
    for (size_t i = 0; i < COUNT(requests); i++) {
        CHECK_OK(fabosd_pollset_mod(set, fd, requests[i], context_of(fd)));
        CHECK_EQ(expect_only(set, fd, requests[i]), 0);
    }
    fabosd_pollset_close(set);
}

TEST(full_socket_is_writable_again_once_read)
{
    struct fabosd_pollset *set = open_set();
    const struct pair pair = open_pair();
    watch(set, pair.near, FABOSD_OUT);
    fill(pair.near);
    expect_quiet(set);
    char block[4096];
    while (read(pair.far, block, sizeof block) > 0)
        continue;
    expect_only(set, pair.near, FABOSD_OUT);
    fabosd_pollset_close(set);
}

TEST(files_and_dev_null_are_always_ready)
{
    struct fabosd_pollset *set = open_set();
    const int fds[] = {open_file(), open("/dev/null", O_RDWR)};
    for (size_t i = 0; i < COUNT(fds); i++) {
        const int fd = fds[i];
        watch(set, fd, FABOSD_IN);
        CHECK_EQ(expect_only(set, fd, FABOSD_IN), 0);
        CHECK_OK(fabosd_pollset_mod(set, fd, FABOSD_OUT, context_of(fd)));
        CHECK_EQ(expect_only(set, fd, FABOSD_OUT), 0);
        CHECK_OK(fabosd_pollset_mod(set, fd, 0, context_of(fd)));
        expect_quiet(set);
        CHECK_OK(fabosd_pollset_mod(set, fd, IN_OUT, context_of(fd)));
        CHECK_EQ(expect_only(set, fd, IN_OUT), 0);
        CHECK_OK(fabosd_pollset_del(set, fd));
        expect_quiet(set);
    }
    fabosd_pollset_close(set);
}

TEST(registration_without_events_reports_not_even_a_hang_up)
{
    struct fabosd_pollset *set = open_set();
    const struct pair pair = open_readable_pair();
    CHECK_OK(close(pair.far));
    watch(set, pair.near, FABOSD_ERR | FABOSD_HUP);
    expect_quiet(set);
    CHECK_OK(fabosd_pollset_mod(set, pair.near, FABOSD_IN, context_of(pair.near)));
    expect_only(set, pair.near, FABOSD_IN);
    CHECK_OK(fabosd_pollset_mod(set, pair.near, 0, NULL));
    expect_quiet(set);
    fabosd_pollset_close(set);
}

TEST(half_close_is_readable_and_no_hang_up)
{
    struct fabosd_pollset *set = open_set();
    const struct pair pair = open_pair();
    fill(pair.near);
    watch(set, pair.near, IN_OUT);
    CHECK_OK(shutdown(pair.far, SHUT_WR));
    CHECK_EQ(expect_only(set, pair.near, FABOSD_IN), 0);
    CHECK_OK(fabosd_pollset_mod(set, pair.near, FABOSD_OUT, NULL));
    expect_quiet(set);
    fabosd_pollset_close(set);
}

TEST(closed_peer_sets_whichever_bits_were_requested)
{
    struct fabosd_pollset *set = open_set();
    const struct pair pair = open_pair();
    fill(pair.near);
    watch(set, pair.near, 0);
    CHECK_OK(close(pair.far));
    for (uint32_t events = FABOSD_IN; events <= IN_OUT; events++) {
        CHECK_OK(fabosd_pollset_mod(set, pair.near, events, context_of(pair.near)));
        expect_only(set, pair.near, events);
    }
    fabosd_pollset_close(set);
}

TEST(pipe_whose_writer_left_is_readable)
{
    struct fabosd_pollset *set = open_set();
    int ends[2];
    CHECK_OK(pipe(ends));
    watch(set, ends[0], FABOSD_IN);
    expect_quiet(set);
    CHECK_OK(close(ends[1]));
    CHECK_EQ(expect_only(set, ends[0], FABOSD_IN), FABOSD_HUP);
    fabosd_pollset_close(set);
}

TEST(full_pipe_whose_reader_left_is_writable)
{
    struct fabosd_pollset *set = open_set();
    int ends[2];
    CHECK_OK(pipe(ends));
    fill(ends[1]);
    watch(set, ends[1], FABOSD_OUT);
    expect_quiet(set);
    CHECK_OK(close(ends[0]));
    for (int i = 0; i < 3; i++) {
        struct fabosd_event event;
        CHECK(expect_only(set, ends[1], FABOSD_OUT) != 0);
        CHECK_EQ(fabosd_pollset_wait(set, &event, 1, 0), 1);
    }

    CHECK_OK(fabosd_pollset_del(set, ends[1]));
    expect_quiet(set);
    watch(set, ends[1], FABOSD_OUT);
    expect_only(set, ends[1], FABOSD_OUT);
    fabosd_pollset_close(set);
}

TEST(many_pipes_whose_readers_left_all_stay_ready)
{
    struct fabosd_pollset *set = open_set();
    struct fabosd_event events[300];
    const int count = (int)COUNT(events) - 1;
    need_descriptors(count + 64);
    for (int i = 0; i < count; i++) {
        int ends[2];
        CHECK_OK(pipe(ends));
        watch(set, ends[1], i % 2 == 0 ? FABOSD_OUT : IN_OUT);
        CHECK_OK(close(ends[0]));
    }
    for (int i = 0; i < 3; i++) /* kqueue may spread the first news over several waits */
        CHECK(fabosd_pollset_wait(set, events, COUNT(events), 0) > 0);
    for (int i = 0; i < 3; i++)
        CHECK_EQ(fabosd_pollset_wait(set, events, COUNT(events), 0), count);
    fabosd_pollset_close(set);
}

/* A datagram socket connected to one of our own, which is connected elsewhere and so refuses it. */
static int open_refused_socket(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *name = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    const int refuser = socket(AF_INET, SOCK_DGRAM, 0);
    if (refuser < 0 || bind(refuser, name, size) != 0)
        test_skip("no IPv4 loopback");
    CHECK_OK(getsockname(refuser, name, &size));
    if (connect(refuser, name, size) != 0)
        test_skip("the loopback interface is down");
    const int fd = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK(fd >= 0);
    CHECK_OK(connect(fd, name, size));
    return fd;
}

TEST(socket_error_sets_the_requested_bit_until_it_is_read)
{
    const int fd = open_refused_socket();
    struct fabosd_pollset *set = open_set();
    watch(set, fd, FABOSD_IN);
    put_byte(fd);
    const uint32_t hints = expect_only(set, fd, FABOSD_IN);
    if (layer_has("pollset-epoll"))
        CHECK_EQ(hints, FABOSD_ERR);
    char byte;
    CHECK_EQ(read(fd, &byte, 1), -1);
    CHECK_EQ(errno, ECONNREFUSED);
    expect_quiet(set);
    fabosd_pollset_close(set);
}

TEST(timeout_never_fires_early)
{
    struct fabosd_pollset *set = open_set();
    static const int64_t timeouts[] = {0, 1, 999, 300000, 999999, 1000001, 2500000};
    for (size_t i = 0; i < COUNT(timeouts); i++) {
        struct fabosd_event event;
        const int64_t start = fabosd_clock_ns();
        CHECK_EQ(fabosd_pollset_wait(set, &event, 1, timeouts[i]), 0);
        CHECK(fabosd_clock_ns() - start >= timeouts[i]);
    }
    fabosd_pollset_close(set);
}

TEST(extreme_timeouts_and_sizes_are_accepted)
{
    struct fabosd_pollset *set = open_set();
    watch(set, open_readable_pair().near, FABOSD_IN);
    static const int64_t timeouts[] = {FABOSD_FOREVER, INT64_MIN, INT64_MAX, INT64_MAX / 2};
    for (size_t i = 0; i < COUNT(timeouts); i++) {
        struct fabosd_event event;
        CHECK_EQ(fabosd_pollset_wait(set, &event, INT_MAX, timeouts[i]), 1);
    }
    fabosd_pollset_close(set);
}

/* A wait that started over after each signal would never end. */
TEST(wait_of_200_ms_with_a_signal_every_10_ms_keeps_its_deadline)
{
    struct fabosd_pollset *set = open_set();
    struct fabosd_event event;
    interrupt_every(FABOSD_MSEC(10));
    const int64_t start = fabosd_clock_ns();
    CHECK_EQ(fabosd_pollset_wait(set, &event, 1, FABOSD_MSEC(200)), 0);
    const int64_t elapsed = fabosd_clock_ns() - start;
    interrupt_every(0);
    CHECK(elapsed >= FABOSD_MSEC(200) && elapsed < FABOSD_MSEC(10000));
    fabosd_pollset_close(set);
}

TEST(end_of_one_direction_says_nothing_of_the_other)
{
    struct fabosd_pollset *set = open_set();
    const struct pair pair = open_pair();
    watch(set, pair.near, IN_OUT);
    CHECK_OK(shutdown(pair.near, SHUT_WR));
    expect_only(set, pair.near, FABOSD_OUT);
    CHECK_OK(fabosd_pollset_del(set, pair.near));
    watch(set, pair.far, IN_OUT);
    CHECK_EQ(expect_only(set, pair.far, IN_OUT), 0);
    fabosd_pollset_close(set);
}

TEST(device_without_a_filter_is_ready_in_the_direction_first_asked_for)
{
    struct fabosd_pollset *set = open_set();
    const int fd = open("/dev/null", O_RDWR);
    for (uint32_t events = FABOSD_IN; events <= IN_OUT; events++) {
        watch(set, fd, events);
        CHECK_EQ(expect_only(set, fd, events), 0);
        CHECK_OK(fabosd_pollset_del(set, fd));
    }
    fabosd_pollset_close(set);
}

TEST(descriptor_of_another_set_is_never_writable)
{
    struct fabosd_pollset *inner = open_set();
    struct fabosd_pollset *outer = open_set();
    const int fd = nested_fd_of(inner);
    watch(outer, fd, IN_OUT);
    expect_quiet(outer);
    CHECK_OK(fabosd_pollset_wake(inner));
    CHECK_EQ(expect_only(outer, fd, FABOSD_IN), 0);
    fabosd_pollset_close(outer);
    fabosd_pollset_close(inner);
}
