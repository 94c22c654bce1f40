/* Channels. A signal is one byte, and a segment is one byte with a descriptor. */
#include "core/sys.h"
#include "core/base/util.h"

#include <stdlib.h>
#include <unistd.h>

struct fabosd_channel {
    int fd;
};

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
    const int rc = fabosd__channel_check_name(name);
    if (rc != 0)
        return rc;
    struct fabosd_channel *channel = malloc(sizeof *channel);
    return channel != NULL ? finish(out, channel, fabosd__channel_dial(name)) : -ENOMEM;
}

int fabosd_channel_accept(struct fabosd_channel **out, struct fabosd_listener *listener)
{
    struct fabosd_channel *channel = malloc(sizeof *channel);
    return channel != NULL ? finish(out, channel, fabosd__channel_answer(listener)) : -ENOMEM;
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
    const pid_t pid = fabosd__channel_pid(channel->fd);
    int rc = pid < 0 ? pid : fabosd_peer_open(&peer, pid);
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
    return translate(fabosd_fds_send(channel->fd, "", 1, &fd, 1, 0));
}

int fabosd_channel_receive_shm(struct fabosd_shm **out, struct fabosd_channel *channel,
                               const struct fabosd_shm_opts *opts)
{
    char byte;
    int fd = -1;
    int count = 1;
    int rc = translate(fabosd_fds_receive(channel->fd, &byte, 1, &fd, &count, 0));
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
    const int rc = translate(fabosd_fds_send(channel->fd, "", 1, NULL, 0, 0));
    return rc == -EAGAIN ? 0 : rc; /* a full channel is readable already */
}

int fabosd_channel_drain(struct fabosd_channel *channel)
{
    for (bool any = false;; any = true) {
        char bytes[256];
        int count = 0;
        const int rc =
            translate(fabosd_fds_receive(channel->fd, bytes, sizeof bytes, NULL, &count, 0));
        if (rc == -ECONNRESET || rc == -EBADMSG)
            return rc;
        if (rc != 0) /* a passing failure must not hide a signal that has been taken */
            return any || rc == -EAGAIN ? any : rc;
    }
}
