/* New sockets, as the library wants its descriptors. */
#include "core/base/fd.h"
#include "core/base/sys.h"
#include "core/base/util.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef SOCK_CLOEXEC
#define FLAGS (SOCK_CLOEXEC | SOCK_NONBLOCK)
#else /* A fork and exec in another thread can slip in before the flag is set. */
#define FLAGS 0
#endif

/* Takes the result of a call that opens a socket with FLAGS. */
static int adopt(int fd)
{
    if (fd < 0)
        return fabosd__errno();
    int rc = 0;
#ifndef SOCK_CLOEXEC
    rc = fabosd__check(fcntl(fd, F_SETFD, FD_CLOEXEC));
    if (rc == 0)
        rc = fabosd_fd_set_blocking(fd, false, NULL);
#endif
    if (rc == 0)
        rc = fabosd__fd_avoid_stdio(&fd);
    if (rc == 0)
        return fd;
    (void)close(fd);
    return rc;
}

int fabosd__socket_open(int family, int type)
{
    return adopt(socket(family, type | FLAGS, 0));
}

int fabosd__socket_accept(int listener)
{
#ifdef SOCK_CLOEXEC
    return adopt(accept4(listener, NULL, NULL, FLAGS));
#else
    return adopt(accept(listener, NULL, NULL));
#endif
}
