/* Unix sockets, after uipc_socket.c and uipc_usrreq.c. */
#include "freebsd-model/kernel/model.h"

#include <sys/socket.h>

#define MSG_NBIO       0x20000
#define LINUX_PEERCRED 17 /* SO_PEERCRED, which the model's header hides */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */

static int option_of(int fd, int name)
{
    int value = -1;
    (void)getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

/* Only MSG_NBIO and the socket's own mode keep a send from waiting. A datagram never waits, and
 * descriptors are refused as too large for what is left of a full stream's buffer. */
ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    int when_full = 0;
    if (option_of(fd, SO_DOMAIN) == AF_UNIX && option_of(fd, SO_TYPE) == SOCK_DGRAM)
        when_full = ENOBUFS;
    else if (option_of(fd, SO_DOMAIN) == AF_UNIX && message->msg_controllen > 0)
        when_full = EMSGSIZE;
    const int waiting = when_full != 0 || (flags & MSG_NBIO) ? MSG_DONTWAIT : 0;
    const ssize_t length =
        syscall(SYS_sendmsg, fd, message, (flags & ~(MSG_DONTWAIT | MSG_NBIO)) | waiting);
    return length < 0 && errno == EAGAIN && when_full != 0 ? fail(when_full) : length;
}

int getpeereid(int fd, uid_t *user, gid_t *group)
{
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, LINUX_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return -1;
    *user = peer.uid;
    *group = peer.gid;
    return 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
