/* Who is at the other end of a Unix socket. */
#include "core/base/util.h"
#include "core/peer/sys.h"

#include <unistd.h>

int fabosd__socket_user(struct fabosd__socket_user *out, int fd)
{
#ifdef SO_PEERCRED
#ifdef __OpenBSD__
    struct sockpeercred peer = {0};
#else
    struct ucred peer = {0};
#endif
    socklen_t size = sizeof peer;
    const int rc = fabosd__check(getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size));
    *out = (struct fabosd__socket_user){peer.uid, peer.pid};
    return rc;
#else
    gid_t group;
    *out = (struct fabosd__socket_user){.pid = -1};
    return fabosd__check(getpeereid(fd, &out->uid, &group));
#endif
}
