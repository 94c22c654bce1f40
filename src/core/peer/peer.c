/* A handle on another process. */
#include "core/peer/peer.h"
#include "core/base/clock.h"
#include "core/base/fd.h"
#include "core/peer/sys.h"

#include <stdlib.h>
#include <unistd.h>

int fabosd_peer_open(struct fabosd_peer **out, pid_t pid)
{
    if (pid <= 0)
        return -ESRCH;
    struct fabosd_peer *peer = malloc(sizeof *peer);
    if (peer == NULL)
        return -ENOMEM;
    *peer = (struct fabosd_peer){.pid = pid, .opener = getpid(), .fd = fabosd__process_watch(pid)};
    if (peer->fd == -ENOSYS || peer->fd == -EPERM) {
        const int fd = fabosd__process_hold(pid);
        peer->held = fd != -ENOSYS;
        peer->fd = peer->held ? fd : peer->fd;
    }
    const int rc = peer->fd < 0 ? peer->fd : fabosd__peer_check(peer);
    if (rc == 0)
        *out = peer;
    else
        fabosd_peer_close(peer);
    return rc;
}

void fabosd_peer_close(struct fabosd_peer *peer)
{
    if (peer != NULL && peer->fd >= 0 && peer->held)
        (void)close(peer->fd);
    else if (peer != NULL && peer->fd >= 0)
        fabosd__process_unwatch(peer->fd, peer->opener != getpid());
    free(peer);
}

int fabosd_peer_fd(const struct fabosd_peer *peer)
{
    return peer->held ? -ENOSYS : peer->fd;
}

static int look_until_dead(int fd, int64_t deadline)
{
    struct fabosd__backoff backoff = {.deadline = deadline};
    do {
        const int rc = fabosd__process_lives(fd);
        if (rc != 0)
            return rc == -ESRCH ? 0 : rc;
    } while (fabosd__backoff(&backoff));
    return -ETIMEDOUT;
}

int fabosd_peer_wait(const struct fabosd_peer *peer, int64_t timeout_ns)
{
    const int64_t deadline = fabosd__deadline(timeout_ns);
    const int rc = peer->held ? look_until_dead(peer->fd, deadline)
                              : fabosd__fd_wait(peer->fd, POLLIN, deadline);
    return rc < 0 ? rc : 0;
}

int fabosd__peer_check(const struct fabosd_peer *peer)
{
    const int rc = fabosd_peer_wait(peer, 0);
    if (rc == 0)
        return -ESRCH;
    return rc == -ETIMEDOUT ? 0 : rc;
}
