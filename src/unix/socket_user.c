/* Who is at the other end of a channel. */
#include "core/sys.h"
#include "core/base/util.h"
#include "unix/channel.h"

#include <unistd.h>

struct identity {
    uid_t uid;
    pid_t pid; /* in the caller's PID namespace: 0 if it has none, -1 if the OS does not tell */
};

static int identify(struct identity *out, int fd)
{
#ifdef SO_PEERCRED
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    const int rc = fabosd__check(getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size));
    *out = (struct identity){peer.uid, peer.pid};
    return rc;
#else
    gid_t group;
    *out = (struct identity){.pid = -1};
    return fabosd__check(getpeereid(fd, &out->uid, &group));
#endif
}

int fabosd__channel_check_user(int fd)
{
    struct identity other;
    const int rc = identify(&other, fd);
    return rc == 0 && other.uid != geteuid() ? -EACCES : rc;
}

pid_t fabosd__channel_pid(int fd)
{
    struct identity other;
    const int rc = identify(&other, fd);
    if (rc != 0 || other.pid > 0)
        return rc != 0 ? rc : other.pid;
    return other.pid == 0 ? -ESRCH : -ENOSYS;
}
