/* Receiving descriptors. A process that cannot take them all gets an error and none of them. A
 * datagram is then lost, but a stream keeps the bytes that came with them. */
#include "model.h"

#include <string.h>
#include <sys/socket.h>

#ifndef REFUSAL /* The model of macOS builds this file with other values. */
#define REFUSAL        EMFILE
#define DATAGRAM_STAYS false
#endif

/* The stream whose next bytes have lost their descriptors. Linux drops those with the bytes. */
static _Thread_local int stripped = -1;

/* Closes the descriptors that arrived, and tells whether any did not. */
static bool close_arrivals(struct msghdr *message)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part != NULL;
         part = CMSG_NXTHDR(message, part)) {
        for (size_t at = 0; part->cmsg_type == SCM_RIGHTS && CMSG_LEN(at) < part->cmsg_len;
             at += sizeof(int)) {
            int fd;
            memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
            close_own(fd);
        }
    }
    return message->msg_flags & MSG_CTRUNC;
}

static bool is_stream(int fd)
{
    int type = 0;
    return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0 &&
           type == SOCK_STREAM;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    if (fd == stripped || message->msg_controllen == 0) {
        stripped = fd == stripped ? -1 : stripped;
        message->msg_controllen = 0;
        const ssize_t length = syscall(SYS_recvmsg, fd, message, flags);
        message->msg_flags &= ~MSG_CTRUNC;
        return length;
    }
    struct msghdr peeked = *message;
    if ((DATAGRAM_STAYS || is_stream(fd)) &&
        syscall(SYS_recvmsg, fd, &peeked, flags | MSG_PEEK) >= 0 && close_arrivals(&peeked)) {
        stripped = fd;
        return fail(REFUSAL);
    }
    const ssize_t length = syscall(SYS_recvmsg, fd, message, flags);
    const bool cut = length >= 0 && (message->msg_flags & MSG_CTRUNC) && close_arrivals(message);
    return cut ? fail(REFUSAL) : length;
}
