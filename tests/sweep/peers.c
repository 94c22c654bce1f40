/* Other processes, passed descriptors and channels. */
#include "sweep/sweep.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

TEST(peer)
{
    struct fabosd_peer *peer = NULL;
    skip_unless_layer_has("peer-watching");
    if (fabosd_peer_open(&peer, getpid()) == -ENOSYS)
        test_skip("processes cannot be watched here");
    const int copying = fabosd_peer_probe(peer, NULL);
    fabosd_peer_close(peer);
    while (sweep_next()) {
        int local = 1;
        int remote = 2;
        CHECK_OK(TRY_OUT(peer, fabosd_peer_open(&peer, getpid())));
        CHECK_EQ(TRY(fabosd_peer_wait(peer, 0)), -ETIMEDOUT);
        CHECK_EQ(TRY(fabosd_peer_probe(peer, &why)), copying);
        CHECK_EQ(TRY(fabosd_peer_read(peer, &local, (uintptr_t)&remote, sizeof local)), copying);
        local++;
        CHECK_EQ(TRY(fabosd_peer_write(peer, &local, (uintptr_t)&remote, sizeof local)), copying);
        CHECK(copying != 0 || remote == 3);
        const struct iovec here = {&local, sizeof local};
        const struct iovec there = {&remote, sizeof remote};
        CHECK_EQ(TRY(fabosd_peer_readv(peer, &here, 1, &there, 1)), copying);
        local++;
        CHECK_EQ(TRY(fabosd_peer_writev(peer, &here, 1, &there, 1)), copying);
        CHECK(copying != 0 || remote == 4);
        TRY_VOID(fabosd_peer_close(peer));
    }
}

TEST(passing_descriptors)
{
    int ends[2];
    CHECK_OK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
    while (sweep_next()) {
        char byte = 0;
        int fds[2];
        int count = COUNT(fds);
        CHECK_EQ(TRY(fabosd_fds_receive(ends[1], &byte, 1, fds, &count, 1000)), -ETIMEDOUT);
        CHECK_EQ(TRY(fabosd_fds_send(ends[0], "x", 1, ends, 1, 0)), 1);
        CHECK_EQ(TRY_AND(fds, fabosd_fds_receive(ends[1], &byte, 1, fds, &count, 0), count == 2),
                 1);
        CHECK(byte == 'x' && count == 1 && close(fds[0]) == 0);

        /* An empty datagram is not the end of a connection. */
        CHECK_OK(send(ends[0], "", 0, 0));
        CHECK_OK(TRY_AND(sweep_nothing, fabosd_fds_receive(ends[1], &byte, 1, NULL, &count, 0),
                         sweep_struck_in("recvmsg") || send(ends[0], "", 0, 0) == 0));
    }
}

/* Where names are files, they stay only if their removal fails, or the lock that it takes. */
static bool leaves_no_file(const char *name)
{
    static const char *const suffixes[] = {"sock", "lock"};
    bool left = false;
    for (size_t i = 0; i < COUNT(suffixes); i++) {
        char path[128];
        (void)snprintf(path, sizeof path, "/tmp/fabosd-%u-%s.%s", geteuid(), name, suffixes[i]);
        left |= unlink(path) == 0;
    }
    return !left || sweep_struck_in("unlink") || sweep_struck_in("flock") ||
           sweep_struck_in("stat");
}

/* A segment is lost if its attach fails, and so is sent again. */
static bool is_due(struct fabosd_channel *from, struct fabosd_channel *to, struct fabosd_shm *shm)
{
    struct pollfd entry = {.fd = fabosd_channel_fd(to), .events = POLLIN};
    return poll(&entry, 1, 0) == 1 || fabosd_channel_send_shm(from, shm) == 0;
}

static void talk(struct fabosd_channel *from, struct fabosd_channel *to)
{
    struct fabosd_shm *sent = NULL;
    struct fabosd_shm *got;
    struct fabosd_peer *peer;
    CHECK_OK(fabosd_shm_create(&sent, NULL, 100, NULL));
    CHECK_OK(TRY(fabosd_channel_send_shm(from, sent)));
    CHECK_OK(TRY_AND(got, fabosd_channel_receive_shm(&got, to, NULL), is_due(from, to, sent)));
    CHECK_EQ(fabosd_shm_size(got), 100);
    fabosd_shm_close(got);
    fabosd_shm_close(sent);

    CHECK_OK(TRY(fabosd_channel_signal(from)));
    CHECK_EQ(TRY(fabosd_channel_drain(to)), 1);
    const int64_t rc = TRY_OUT(peer, fabosd_channel_peer(&peer, to));
    CHECK(rc == 0 || (rc == -ENOSYS && !(layer_has("peer-watching") && sockets_tell_pid())));
    if (rc == 0)
        fabosd_peer_close(peer);
}

/* An accept that fails late has used up the connection, whose other end must then learn of it. */
static bool is_waiting(struct fabosd_channel **client, const char *name)
{
    if (fabosd_channel_drain(*client) == 0)
        return true;
    fabosd_channel_close(*client);
    return fabosd_channel_connect(client, name) == 0;
}

TEST(channel)
{
    char name[FABOSD_CHANNEL_NAME_MAX + 1];
    (void)snprintf(name, sizeof name, "sweep-%x-%x", (unsigned)getpid(),
                   (unsigned)fabosd_clock_ns());
    while (sweep_next()) {
        struct fabosd_listener *listener;
        struct fabosd_channel *client;
        struct fabosd_channel *server;
        CHECK_OK(TRY_AND(listener, fabosd_listener_open(&listener, name), leaves_no_file(name)));
        CHECK_OK(TRY_OUT(client, fabosd_channel_connect(&client, name)));
        /* A connect that failed late has left a connection that is closed already. */
        if (sweep_struck_in("getsockopt")) {
            CHECK_OK(fabosd_channel_accept(&server, listener));
            CHECK_EQ(fabosd_channel_drain(server), -ECONNRESET);
            fabosd_channel_close(server);
        }
        CHECK_OK(
            TRY_AND(server, fabosd_channel_accept(&server, listener), is_waiting(&client, name)));
        talk(client, server);
        TRY_VOID(fabosd_channel_close(client));
        fabosd_channel_close(server);
        TRY_VOID(fabosd_listener_close(listener));
        CHECK(leaves_no_file(name));
    }
}
