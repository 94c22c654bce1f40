/* The contract of descriptor passing. */
#include "peer/common.h"

#include <signal.h>

static const int types[] = {SOCK_STREAM, SOCK_DGRAM};

static void pass_pipes(struct pair pair)
{
    int readers[FABOSD_FDS_MAX];
    int writers[FABOSD_FDS_MAX];
    for (int i = 0; i < FABOSD_FDS_MAX; i++) {
        int ends[2];
        CHECK_OK(pipe(ends));
        CHECK_EQ(write(ends[1], &i, sizeof i), sizeof i);
        readers[i] = ends[0];
        writers[i] = ends[1];
    }
    CHECK_EQ(fabosd_fds_send(pair.from, "hello", 6, readers, COUNT(readers), 0), 6);

    char text[16];
    int got[FABOSD_FDS_MAX + 1];
    int count = COUNT(got);
    CHECK_EQ(fabosd_fds_receive(pair.to, text, sizeof text, got, &count, 0), 6);
    CHECK_STR(text, "hello");
    CHECK_EQ(count, FABOSD_FDS_MAX);
    for (int i = 0; i < FABOSD_FDS_MAX; i++) {
        int mark = -1;
        CHECK_OK(close(readers[i]) | close(writers[i]));
        CHECK_EQ(read(got[i], &mark, sizeof mark), sizeof mark);
        CHECK_EQ(mark, i);
    }
}

TEST(descriptors_arrive_in_order_with_their_bytes)
{
    for (size_t i = 0; i < COUNT(types); i++)
        pass_pipes(pair_open(types[i]));
}

TEST(descriptors_beyond_the_room_are_reported_and_closed)
{
    for (size_t i = 0; i < COUNT(types); i++) {
        const struct pair pair = pair_open(types[i]);
        for (size_t sent = 0; sent <= 4; sent++) {
            for (size_t room = 0; room <= 4; room++) {
                send_copies(pair, sent);
                CHECK_EQ(receive_and_close(pair, 8, room, 0), sent <= room ? 3 : -EMSGSIZE);
            }
        }
    }
}

TEST(full_descriptor_table_is_emfile_and_consumes_the_message)
{
    for (size_t i = 0; i < COUNT(types); i++) {
        const struct pair pair = pair_open(types[i]);
        for (int spare = 0; spare <= 3; spare++) {
            send_copies(pair, 3);
            send_copies(pair, 1);
            leave_descriptors(spare);
            CHECK_EQ(receive_and_close(pair, 8, 3, 0), spare < 3 ? -EMFILE : 3);
            leave_descriptors(-1);
            CHECK_EQ(receive_and_close(pair, 8, 1, 0), 3);
            CHECK_EQ(receive_and_close(pair, 8, 1, 0), -ETIMEDOUT);
        }
    }
}

/* FreeBSD's streams join plain bytes to the message before them, and Linux's do not. */
TEST(emfile_takes_no_more_of_a_stream_than_a_success)
{
    for (size_t size = 3; size <= 8; size += 5) {
        ssize_t rest[2];
        for (int spare = 0; spare <= 1; spare++) {
            const struct pair pair = pair_open(SOCK_STREAM);
            send_copies(pair, 1);
            send_copies(pair, 0);
            leave_descriptors(spare);
            const ssize_t first = receive_and_close(pair, size, 1, 0);
            leave_descriptors(-1);
            CHECK(spare == 0 ? first == -EMFILE : first >= 3);
            rest[spare] = receive_and_close(pair, 8, 1, 0);
        }
        CHECK_EQ(rest[0], rest[1]);
        CHECK(size > 3 || rest[0] == 3);
    }
}

TEST(cut_datagram_is_reported_and_its_descriptors_closed)
{
    const struct pair pair = pair_open(SOCK_DGRAM);
    send_copies(pair, 2);
    CHECK_EQ(receive_and_close(pair, 2, 2, 0), -EMSGSIZE);
    CHECK_EQ(receive_and_close(pair, 2, 2, 0), -ETIMEDOUT);
}

TEST(empty_datagram_is_not_the_end)
{
    const struct pair pair = pair_open(SOCK_DGRAM);
    CHECK_EQ(send(pair.from, "", 0, 0), 0);
    CHECK_EQ(receive_and_close(pair, 8, 1, 0), 0);
}

TEST(received_descriptor_avoids_closed_stdin)
{
    const struct pair pair = pair_open(SOCK_STREAM);
    send_copies(pair, 2);
    (void)close(STDIN_FILENO);
    CHECK_EQ(receive_and_close(pair, 8, 2, 0), 3);
}

TEST(bad_messages_are_refused_and_nothing_is_sent)
{
    const struct pair pair = pair_open(SOCK_STREAM);
    const int fds[FABOSD_FDS_MAX + 1] = {pair.from, -1};
    CHECK_EQ(fabosd_fds_send(pair.from, "", 0, fds, 1, 0), -EINVAL);
    CHECK_EQ(fabosd_fds_send(pair.from, "x", 1, fds, COUNT(fds), 0), -EINVAL);
    CHECK_EQ(fabosd_fds_send(pair.from, "x", 1, fds, -1, 0), -EINVAL);
    CHECK_EQ(fabosd_fds_send(pair.from, "x", 1, fds, 2, 0), -EBADF);
    CHECK_EQ(fabosd_fds_send(-1, "x", 1, NULL, 0, FABOSD_FOREVER), -EBADF);
    CHECK_EQ(fabosd_fds_send(socket(AF_INET, SOCK_DGRAM, 0), "x", 1, fds, 1, 0), -EAFNOSUPPORT);
    CHECK_EQ(receive_and_close(pair, 0, 1, 0), -EINVAL);
    CHECK_EQ(receive_and_close(pair, 8, 1, 0), -ETIMEDOUT);
}

TEST(closed_end_is_epipe_after_its_last_message_and_no_signal)
{
    const struct pair pair = pair_open(SOCK_STREAM);
    CHECK(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    send_copies(pair, 1);
    CHECK_OK(close(pair.from));
    CHECK_EQ(receive_and_close(pair, 8, 1, FABOSD_FOREVER), 3);
    CHECK_EQ(receive_and_close(pair, 8, 1, FABOSD_FOREVER), -EPIPE);
    CHECK_EQ(fabosd_fds_send(pair.to, "x", 1, NULL, 0, FABOSD_FOREVER), -EPIPE);
}

static char bulk[4 * MIB];

TEST(blocking_socket_times_out_never_early_despite_signals)
{
    const struct pair pair = pair_open(SOCK_STREAM);
    interrupt_every(FABOSD_MSEC(2));
    const int64_t start = fabosd_clock_ns();
    CHECK_EQ(receive_and_close(pair, 8, 1, FABOSD_MSEC(20)), -ETIMEDOUT);
    CHECK(fabosd_clock_ns() - start >= FABOSD_MSEC(20));
    while (fabosd_fds_send(pair.from, bulk, sizeof bulk, NULL, 0, 0) > 0)
        continue;
    const int64_t full = fabosd_clock_ns();
    CHECK_EQ(fabosd_fds_send(pair.from, "x", 1, NULL, 0, FABOSD_MSEC(20)), -ETIMEDOUT);
    CHECK(fabosd_clock_ns() - full >= FABOSD_MSEC(20));
    interrupt_every(0);
}

TEST(descriptors_wait_for_room_in_a_full_socket)
{
    const int fd = STDERR_FILENO;
    for (size_t i = 0; i < COUNT(types); i++) {
        const struct pair pair = pair_open(types[i]);
        ssize_t sent;
        while ((sent = fabosd_fds_send(pair.from, bulk, 256, NULL, 0, 0)) > 0)
            continue;
        CHECK_EQ(sent, -ETIMEDOUT);
        const int64_t full = fabosd_clock_ns();
        CHECK_EQ(fabosd_fds_send(pair.from, bulk, 256, &fd, 1, FABOSD_MSEC(20)), -ETIMEDOUT);
        CHECK(fabosd_clock_ns() - full >= FABOSD_MSEC(20));
        while (recv(pair.to, bulk, sizeof bulk, MSG_DONTWAIT) > 0)
            continue;
        CHECK_EQ(fabosd_fds_send(pair.from, bulk, 256, &fd, 1, 0), 256);
    }
}

TEST(datagram_that_can_never_fit_is_refused_at_once)
{
    const struct pair pair = pair_open(SOCK_DGRAM);
    CHECK_OK(setsockopt(pair.from, SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int)));
    CHECK_EQ(fabosd_fds_send(pair.from, bulk, MIB, NULL, 0, FABOSD_FOREVER), -EMSGSIZE);
}

static void send_bulk(void *arg)
{
    const struct pair *pair = arg;
    const int fd = STDERR_FILENO;
    for (size_t done = 0; done < sizeof bulk;) {
        const ssize_t length = fabosd_fds_send(pair->from, bulk + done, sizeof bulk - done, &fd,
                                               done == 0, FABOSD_FOREVER);
        CHECK(length > 0);
        done += (size_t)length;
    }
}

TEST(long_stream_from_another_process_brings_its_descriptor_once)
{
    struct pair pair = pair_open(SOCK_STREAM);
    const pid_t child = child_start(send_bulk, &pair);
    CHECK_OK(close(pair.from));
    for (size_t done = 0; done < sizeof bulk;) {
        int fd = -1;
        int count = 1;
        const ssize_t length =
            fabosd_fds_receive(pair.to, bulk, sizeof bulk, &fd, &count, FABOSD_FOREVER);
        CHECK(length > 0);
        CHECK_EQ(count, done == 0);
        done += (size_t)length;
    }
    child_finish(child);
}
