/* Channels. A signal is one byte, and a segment is one byte with a descriptor. */
#include "core/base/clock.h"
#include "core/base/fd.h"
#include "core/base/sys.h"
#include "core/base/util.h"
#include "core/peer/listener.h"

#include <stdlib.h>
#include <unistd.h>

struct fabosd_channel {
    int fd;
};

/* Returns -EACCES if another user is at the other end. */
static int check_user(int fd)
{
    struct fabosd__socket_user other;
    const int rc = fabosd__socket_user(&other, fd);
    return rc == 0 && other.uid != geteuid() ? -EACCES : rc;
}

static int connect_socket(const char *name)
{
    const struct fabosd__listener_address address = fabosd__listener_address(name);
    const int fd = fabosd__socket_open(AF_UNIX, SOCK_STREAM);
    if (fd < 0)
        return fd;
    int rc = fabosd__check(connect(fd, (const struct sockaddr *)&address.local, address.size));
    if (rc == 0)
        rc = check_user(fd);
    if (rc == 0)
        return fd;
    (void)close(fd);
    return rc == -ENOENT ? -ECONNREFUSED : rc;
}

static int accept_socket(const struct fabosd_listener *listener)
{
    for (;;) {
        const int fd = fabosd__socket_accept(listener->fd);
        if (fd == -ECONNABORTED || fd == -EINTR)
            continue;
        const int rc = fd < 0 ? 0 : check_user(fd);
        if (rc == 0)
            return fd;
        (void)close(fd);
        if (rc != -EACCES && rc != -ENOTCONN) /* the BSDs forget who has hung up already */
            return rc;
    }
}

/* Takes over `channel`, which was allocated first so that a lack of memory loses no connection. */
static int finish(struct fabosd_channel **out, struct fabosd_channel *channel, int fd)
{
    if (fd < 0) {
        free(channel);
        return fd;
    }
    channel->fd = fd;
    *out = channel;
    return 0;
}

int fabosd_channel_connect(struct fabosd_channel **out, const char *name)
{
    const int rc = fabosd__listener_check_name(name);
    if (rc != 0)
        return rc;
    struct fabosd_channel *channel = malloc(sizeof *channel);
    return channel != NULL ? finish(out, channel, connect_socket(name)) : -ENOMEM;
}

int fabosd_channel_accept(struct fabosd_channel **out, struct fabosd_listener *listener)
{
    struct fabosd_channel *channel = malloc(sizeof *channel);
    return channel != NULL ? finish(out, channel, accept_socket(listener)) : -ENOMEM;
}

void fabosd_channel_close(struct fabosd_channel *channel)
{
    if (channel != NULL)
        (void)close(channel->fd);
    free(channel);
}

int fabosd_channel_fd(const struct fabosd_channel *channel)
{
    return channel->fd;
}

int fabosd_channel_peer(struct fabosd_peer **out, const struct fabosd_channel *channel)
{
    struct fabosd_peer *peer = NULL;
    struct fabosd__socket_user other;
    int rc = fabosd__socket_user(&other, channel->fd);
    if (rc == 0)
        rc = other.pid < 0 ? -ENOSYS : fabosd_peer_open(&peer, other.pid);
    if (rc != 0)
        return rc;
    /* The id of a process that has hung up may be another's by now. */
    rc = fabosd__fd_wait(channel->fd, 0, fabosd__deadline(0));
    if (rc != -ETIMEDOUT) {
        fabosd_peer_close(peer);
        return rc < 0 ? rc : -ESRCH;
    }
    *out = peer;
    return 0;
}

static int translate(ssize_t result)
{
    switch (result) {
    case -ETIMEDOUT:
        return -EAGAIN;
    case -EPIPE:
    case -ENOTCONN:
        return -ECONNRESET;
    case -EMSGSIZE:
        return -EBADMSG;
    default:
        return result < 0 ? (int)result : 0;
    }
}

int fabosd_channel_send_shm(struct fabosd_channel *channel, const struct fabosd_shm *shm)
{
    const int fd = fabosd_shm_fd(shm);
    return translate(fabosd__rights_send(channel->fd, "", 1, &fd, 1, 0));
}

int fabosd_channel_receive_shm(struct fabosd_shm **out, struct fabosd_channel *channel,
                               const struct fabosd_shm_opts *opts)
{
    char byte;
    int fd = -1;
    int count = 1;
    int rc = translate(fabosd__rights_receive(channel->fd, &byte, 1, &fd, &count, 0));
    if (rc != 0)
        return rc;
    if (count == 0)
        return -EBADMSG;
    rc = fabosd_shm_attach_fd(out, fd, opts);
    (void)close(fd);
    return rc;
}

int fabosd_channel_signal(struct fabosd_channel *channel)
{
    const int rc = translate(fabosd__rights_send(channel->fd, "", 1, NULL, 0, 0));
    return rc == -EAGAIN ? 0 : rc; /* a full channel is readable already */
}

int fabosd_channel_drain(struct fabosd_channel *channel)
{
    for (bool any = false;; any = true) {
        char bytes[256];
        int count = 0;
        const int rc =
            translate(fabosd__rights_receive(channel->fd, bytes, sizeof bytes, NULL, &count, 0));
        if (rc == -ECONNRESET || rc == -EBADMSG)
            return rc;
        if (rc != 0) /* a passing failure must not hide a signal that has been taken */
            return any || rc == -EAGAIN ? any : rc;
    }
}
