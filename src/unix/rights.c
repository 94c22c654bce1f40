/* Passing descriptors with SCM_RIGHTS. */
#include "core/base/clock.h"
#include "core/base/fd.h"
#include "core/base/util.h"
#include "core/peer/sys.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#ifndef MSG_CMSG_CLOEXEC /* A fork and exec in another thread can slip in before the flag is set.  \
                          */
#define MSG_CMSG_CLOEXEC 0
#endif
#ifdef __APPLE__
/* There MSG_DONTWAIT does not keep a send from waiting for room. XNU's MSG_NBIO does, which the
 * headers leave out. Making the socket non-blocking instead would disturb all who share it. */
#define SEND_AT_ONCE           (MSG_DONTWAIT | 0x20000)
#define KEEPS_REFUSED_DATAGRAM true /* FreeBSD keeps only a stream's bytes */
#else
#define SEND_AT_ONCE           MSG_DONTWAIT
#define KEEPS_REFUSED_DATAGRAM false
#endif
#ifndef POLLRDHUP
#define POLLRDHUP 0
#endif
#if defined(__linux__) && !defined(SCM_PIDFD)
#define SCM_PIDFD 4
#endif

/* Room for more than any sender can attach. So a cut always means that the process could take no
 * more, and no OS gets to install descriptors whose numbers it then drops. */
enum {
    CONTROL_FDS = 1024
};

union control {
    struct cmsghdr header;
    char bytes[CONTROL_FDS * sizeof(int)];
};

struct arrivals {
    int fds[CONTROL_FDS];
    size_t count;
};

/* One sendmsg() for POLLOUT, or recvmsg() for POLLIN, as soon as the socket is ready. */
static ssize_t transfer(int sock, struct msghdr *message, short event, int64_t timeout_ns)
{
    const int64_t deadline = fabosd__deadline(timeout_ns);
    const short wanted = (short)(event == POLLIN ? POLLIN | POLLRDHUP : POLLOUT);
    for (int seen = 0;;) {
        const unsigned guards = event == POLLIN ? fabosd__stdio_guard() : 0;
        const ssize_t length = event == POLLIN
                                   ? recvmsg(sock, message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC)
                                   : sendmsg(sock, message, SEND_AT_ONCE | MSG_NOSIGNAL);
        fabosd__stdio_unguard(guards);
        if (length >= 0)
            return length;
        if (errno == EINTR)
            continue;
        if (errno == ETOOMANYREFS) /* the user has too many descriptors on their way */
            return -EAGAIN;
        if (errno != EAGAIN)
            return fabosd__errno();
        if (seen & (POLLHUP | POLLRDHUP)) /* a datagram socket that was shut down stays ready */
            return -EPIPE;
        if (fabosd__time_left(deadline) == 0)
            return -ETIMEDOUT;
        seen = fabosd__fd_wait(sock, wanted, deadline);
        if (seen < 0)
            return seen;
    }
}

/* Other families may send the bytes and drop the descriptors without a word. */
static int check_family(int sock)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    if (getsockname(sock, (struct sockaddr *)&address, &size) != 0)
        return fabosd__errno();
    return size == 0 || address.ss_family == AF_UNIX ? 0 : -EAFNOSUPPORT;
}

static int type_of(int sock)
{
    int type = 0;
    socklen_t size = sizeof type;
    return getsockopt(sock, SOL_SOCKET, SO_TYPE, &type, &size) == 0 ? type : fabosd__errno();
}

/* Whether the error only means that the receiver's buffer is full. macOS says EMSGSIZE if
 * descriptors do not fit into the rest of a stream's, and the BSDs say ENOBUFS for a datagram. */
static bool means_full(int sock, ssize_t error)
{
    return (error == -EMSGSIZE || error == -ENOBUFS) &&
           type_of(sock) == (error == -EMSGSIZE ? SOCK_STREAM : SOCK_DGRAM);
}

/* poll(2) may call such a socket writable all the while, so this tries again after pauses. */
static ssize_t send_when_room(int sock, struct msghdr *message, int64_t timeout_ns)
{
    struct fabosd__backoff backoff = {.deadline = fabosd__deadline(timeout_ns)};
    do {
        const ssize_t sent = transfer(sock, message, POLLOUT, fabosd__time_left(backoff.deadline));
        if (!means_full(sock, sent))
            return sent;
    } while (fabosd__backoff(&backoff));
    return -ETIMEDOUT;
}

ssize_t fabosd__rights_send(int sock, const void *data, size_t size, const int *fds, int count,
                            int64_t timeout_ns)
{
    union control control;
    struct iovec bytes = {.iov_base = fabosd__for_iovec(data), .iov_len = size};
    struct msghdr message = {.msg_iov = &bytes, .msg_iovlen = 1};
    if (count > 0) {
        const int rc = check_family(sock);
        if (rc != 0)
            return rc;
        const socklen_t length = (socklen_t)((size_t)count * sizeof *fds);
        message.msg_control = memset(&control, 0, CMSG_SPACE(length));
        message.msg_controllen = (socklen_t)CMSG_SPACE(length);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = (socklen_t)CMSG_LEN(length);
        memcpy(CMSG_DATA(&control.header), fds, length);
    }
    return send_when_room(sock, &message, timeout_ns);
}

/* Steps by itself, because musl's CMSG_NXTHDR() does not compile cleanly. */
static void collect(struct arrivals *arrivals, const union control *control, size_t size)
{
    arrivals->count = 0;
    for (size_t at = 0; at + CMSG_LEN(0) <= size;) {
        struct cmsghdr part;
        memcpy(&part, control->bytes + at, sizeof part);
        const char *payload = control->bytes + at + CMSG_LEN(0);
        const size_t length = part.cmsg_len - CMSG_LEN(0);
        int *next = &arrivals->fds[arrivals->count];
        if (part.cmsg_level == SOL_SOCKET && part.cmsg_type == SCM_RIGHTS) {
            memcpy(next, payload, length);
            arrivals->count += length / sizeof *next;
        }
#ifdef SCM_PIDFD /* With SO_PASSPIDFD, each message brings one that the caller never hears of. */
        if (part.cmsg_level == SOL_SOCKET && part.cmsg_type == SCM_PIDFD) {
            memcpy(next, payload, sizeof *next);
            (void)close(*next);
        }
#endif
        at += CMSG_SPACE(length);
    }
}

static int accept_arrivals(struct arrivals *arrivals, int message_flags, size_t room)
{
    if ((message_flags & MSG_TRUNC) || arrivals->count > room)
        return -EMSGSIZE;
    int rc = message_flags & MSG_CTRUNC ? -EMFILE : 0;
    for (size_t i = 0; i < arrivals->count && rc == 0; i++) {
        if (MSG_CMSG_CLOEXEC == 0)
            (void)fcntl(arrivals->fds[i], F_SETFD, FD_CLOEXEC);
        rc = fabosd__fd_avoid_stdio(&arrivals->fds[i]);
    }
    return rc;
}

/* Only a datagram can be empty. On other sockets that is the end of the connection. */
static int check_empty_message(int sock)
{
    const int type = type_of(sock);
    return type < 0 ? type : type == SOCK_DGRAM ? 0 : -EPIPE;
}

/* When the process cannot take the descriptors, the BSDs drop them and fail with EMFILE or, in
 * older kernels, EMSGSIZE. A stream keeps their bytes, which would then pass for a message without
 * any. */
static int discard_refused(int sock, struct iovec *bytes)
{
    if (KEEPS_REFUSED_DATAGRAM || type_of(sock) == SOCK_STREAM)
        (void)transfer(sock, &(struct msghdr){.msg_iov = bytes, .msg_iovlen = 1}, POLLIN, 0);
    return -EMFILE;
}

ssize_t fabosd__rights_receive(int sock, void *data, size_t size, int *fds, int *count,
                               int64_t timeout_ns)
{
    union control control;
    struct iovec bytes = {.iov_base = data, .iov_len = size};
    struct msghdr message = {.msg_iov = &bytes,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const ssize_t length = transfer(sock, &message, POLLIN, timeout_ns);
    if (length == -EMFILE || length == -EMSGSIZE)
        return discard_refused(sock, &bytes);
    if (length < 0)
        return length;

    struct arrivals arrivals;
    collect(&arrivals, &control, message.msg_controllen);
    int rc = accept_arrivals(&arrivals, message.msg_flags,
                             fds != NULL && *count > 0 ? (size_t)*count : 0);
    if (rc == 0 && length == 0 && arrivals.count == 0)
        rc = check_empty_message(sock);
    if (rc != 0) {
        for (size_t i = 0; i < arrivals.count; i++)
            (void)close(arrivals.fds[i]);
        return rc;
    }
    if (fds != NULL)
        memcpy(fds, arrivals.fds, arrivals.count * sizeof *fds);
    *count = (int)arrivals.count;
    return length;
}
