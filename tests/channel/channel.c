/* Listeners and channels. */
#include "support/test.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct pair {
    struct fabosd_channel *near, *far;
};

static bool readable(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) == 1;
}

static struct fabosd_channel *accept_one(struct fabosd_listener *listener)
{
    struct fabosd_channel *channel = NULL;
    CHECK(readable(fabosd_listener_fd(listener), 60000));
    CHECK_OK(fabosd_channel_accept(&channel, listener));
    return channel;
}

static struct pair pair_open(void)
{
    struct fabosd_listener *listener = NULL;
    struct pair pair = {0};
    CHECK_OK(fabosd_listener_open(&listener, NULL));
    CHECK_OK(fabosd_channel_connect(&pair.near, fabosd_listener_name(listener)));
    pair.far = accept_one(listener);
    CHECK_EQ(fabosd_channel_accept(&pair.far, listener), -EAGAIN);
    fabosd_listener_close(listener);
    return pair;
}

static void pair_close(struct pair pair)
{
    fabosd_channel_close(pair.near);
    fabosd_channel_close(pair.far);
}

TEST(signals_merge_and_never_block)
{
    const int before = count_open_fds();
    const struct pair pair = pair_open();
    const int fd = fabosd_channel_fd(pair.far);
    CHECK(fcntl(fd, F_GETFD) & FD_CLOEXEC);
    CHECK_EQ(fabosd_channel_drain(pair.far), 0);
    for (int i = 0; i < 2000; i++) /* more than Linux queues */
        CHECK_OK(fabosd_channel_signal(pair.near));
    CHECK(readable(fd, 0));
    CHECK_EQ(fabosd_channel_drain(pair.far), 1);
    CHECK(!readable(fd, 0));
    CHECK_OK(fabosd_channel_signal(pair.far));
    CHECK_EQ(fabosd_channel_drain(pair.near), 1);
    pair_close(pair);
    CHECK_EQ(count_open_fds(), before);
}

TEST(full_channel_asks_to_send_a_segment_again)
{
    const struct pair pair = pair_open();
    struct fabosd_shm *shm = NULL;
    CHECK_OK(fabosd_shm_create(&shm, NULL, 1, NULL));
    while (fabosd_fds_send(fabosd_channel_fd(pair.near), (char[256]){0}, 256, NULL, 0, 0) > 0)
        continue;
    CHECK_EQ(fabosd_channel_send_shm(pair.near, shm), -EAGAIN);
    CHECK_EQ(fabosd_channel_drain(pair.far), 1);
    CHECK_OK(fabosd_channel_send_shm(pair.near, shm));
    fabosd_shm_close(shm);
    pair_close(pair);
}

TEST(closed_end_shows_without_sigpipe)
{
    const struct pair pair = pair_open();
    struct fabosd_shm *shm = NULL;
    fabosd_channel_close(pair.far);
    CHECK_EQ(fabosd_channel_signal(pair.near), -ECONNRESET);
    CHECK_EQ(fabosd_channel_drain(pair.near), -ECONNRESET);
    CHECK_EQ(fabosd_channel_receive_shm(&shm, pair.near, NULL), -ECONNRESET);
    CHECK(readable(fabosd_channel_fd(pair.near), 0));
    fabosd_channel_close(pair.near);
}

TEST(wrong_call_uses_up_what_came)
{
    const int before = count_open_fds();
    const struct pair pair = pair_open();
    struct fabosd_shm *shm = NULL;
    CHECK_EQ(fabosd_channel_receive_shm(&shm, pair.far, NULL), -EAGAIN);
    CHECK_OK(fabosd_channel_signal(pair.near));
    CHECK_EQ(fabosd_channel_receive_shm(&shm, pair.far, NULL), -EBADMSG);
    CHECK_OK(fabosd_shm_create(&shm, NULL, 1, NULL));
    CHECK_OK(fabosd_channel_send_shm(pair.near, shm));
    CHECK_EQ(fabosd_channel_drain(pair.far), -EBADMSG);
    CHECK_EQ(fabosd_channel_drain(pair.far), 0);
    CHECK_OK(fabosd_channel_signal(pair.near));
    CHECK_OK(fabosd_channel_send_shm(pair.near, shm));
    CHECK_EQ(fabosd_channel_drain(pair.far), -EBADMSG);
    CHECK_EQ(fabosd_channel_drain(pair.far), 0);
    fabosd_shm_close(shm);
    pair_close(pair);
    CHECK_EQ(count_open_fds(), before);
}

static void send_greeting(void *listener)
{
    struct fabosd_channel *channel = NULL;
    struct fabosd_shm *shm = NULL;
    CHECK_OK(fabosd_channel_connect(&channel, fabosd_listener_name(listener)));
    CHECK_OK(fabosd_shm_create(&shm, NULL, 6, &(struct fabosd_shm_opts){.flags = FABOSD_SHM_KEEP}));
    memcpy(fabosd_shm_addr(shm), "hello", 6);
    CHECK_OK(fabosd_channel_send_shm(channel, shm));
    fabosd_listener_close(listener); /* which must leave the parent its name */
}

TEST(kept_segment_arrives_after_its_sender_has_gone)
{
    struct fabosd_listener *listener = NULL;
    CHECK_OK(fabosd_listener_open(&listener, NULL));
    for (int round = 0; round < 2; round++) {
        struct fabosd_shm *shm = NULL;
        child_finish(child_start(send_greeting, listener));
        struct fabosd_channel *channel = accept_one(listener);
        CHECK_OK(fabosd_channel_receive_shm(&shm, channel, NULL));
        CHECK_STR(fabosd_shm_addr(shm), "hello");
        CHECK_EQ(fabosd_channel_drain(channel), -ECONNRESET);
        fabosd_shm_close(shm);
        fabosd_channel_close(channel);
    }
    fabosd_listener_close(listener);
}

static void connect_and_stay(void *listener)
{
    struct fabosd_channel *channel = NULL;
    CHECK_OK(fabosd_channel_connect(&channel, fabosd_listener_name(listener)));
    (void)readable(fabosd_channel_fd(channel), 100000);
}

static char held[FABOSD_CHANNEL_NAME_MAX + 1];

static void hold_name(void *parent)
{
    struct fabosd_listener *listener = NULL;
    CHECK_OK(fabosd_listener_open(&listener, held));
    connect_and_stay(parent);
}

TEST(name_is_exclusive_until_its_holder_is_killed)
{
    struct fabosd_listener *mine = NULL;
    struct fabosd_listener *second = NULL;
    struct fabosd_channel *none = NULL;
    CHECK_OK(fabosd_listener_open(&mine, NULL));
    (void)snprintf(held, sizeof held, "x%.30s", fabosd_listener_name(mine));
    const pid_t child = child_start(hold_name, mine);
    struct fabosd_channel *channel = accept_one(mine);
    CHECK_EQ(fabosd_listener_open(&second, held), -EADDRINUSE);
    CHECK_EQ(fabosd_channel_drain(channel), 0);

    child_kill(child);
    CHECK(readable(fabosd_channel_fd(channel), 60000));
    CHECK_EQ(fabosd_channel_drain(channel), -ECONNRESET);
    CHECK_EQ(fabosd_channel_connect(&none, held), -ECONNREFUSED);
    CHECK_OK(fabosd_listener_open(&second, held));
    CHECK_STR(fabosd_listener_name(second), held);
    fabosd_listener_close(second);
    CHECK_EQ(fabosd_channel_connect(&none, held), -ECONNREFUSED);
    fabosd_channel_close(channel);
    fabosd_listener_close(mine);
}

TEST(peer_is_the_process_at_the_other_end)
{
    struct fabosd_listener *listener = NULL;
    struct fabosd_peer *peer = NULL;
    CHECK_OK(fabosd_listener_open(&listener, NULL));
    const pid_t child = child_start(connect_and_stay, listener);
    struct fabosd_channel *channel = accept_one(listener);
    const bool possible = fabosd_peer_open(&peer, child) == 0;
    fabosd_peer_close(peer);
    peer = NULL;
    const int rc = fabosd_channel_peer(&peer, channel);
    CHECK(rc == 0 || (rc == -ENOSYS && !(possible && sockets_tell_pid())));
    if (rc == 0)
        CHECK_EQ(fabosd_peer_wait(peer, 0), -ETIMEDOUT);
    child_kill(child);
    if (rc == 0) {
        CHECK_OK(fabosd_peer_wait(peer, FABOSD_MSEC(60000)));
        CHECK_EQ(fabosd_channel_peer(&peer, channel), -ESRCH);
    }
    fabosd_peer_close(peer);
    fabosd_channel_close(channel);
    fabosd_listener_close(listener);
}

TEST(names_are_checked)
{
    struct fabosd_listener *listener = NULL;
    struct fabosd_channel *channel = NULL;
    char name[FABOSD_CHANNEL_NAME_MAX + 2];
    (void)snprintf(name, sizeof name, "%0*d", FABOSD_CHANNEL_NAME_MAX + 1, (int)getpid());
    CHECK_EQ(fabosd_listener_open(&listener, ""), -EINVAL);
    CHECK_EQ(fabosd_listener_open(&listener, "a/b"), -EINVAL);
    CHECK_EQ(fabosd_listener_open(&listener, name), -ENAMETOOLONG);
    CHECK_EQ(fabosd_channel_connect(&channel, "a/b"), -EINVAL);
    CHECK_EQ(fabosd_channel_connect(&channel, name), -ENAMETOOLONG);
    CHECK_OK(fabosd_listener_open(&listener, name + 1));
    CHECK_OK(fabosd_channel_connect(&channel, name + 1));
    fabosd_channel_close(channel);
    fabosd_listener_close(listener);
}
