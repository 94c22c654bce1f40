#include "core/base/fd.h"
#include "core/base/sys.h"
#include "core/base/util.h"

#include <fcntl.h>
#include <unistd.h>

int fabosd__wakeup_open_ends(int fds[2])
{
#ifdef FABOSD_HAVE_PIPE2
    if (pipe2(fds, O_CLOEXEC | O_NONBLOCK) != 0)
#else /* A fork and exec in another thread can slip in before the flags are set. */
    if (pipe(fds) != 0)
#endif
        return fabosd__errno();
    int rc = 0;
    for (int i = 0; i < 2 && rc == 0; i++) {
#ifndef FABOSD_HAVE_PIPE2
        rc = fabosd__check(fcntl(fds[i], F_SETFD, FD_CLOEXEC));
        if (rc == 0)
            rc = fabosd_fd_set_blocking(fds[i], false, NULL);
#endif
        if (rc == 0)
            rc = fabosd__fd_avoid_stdio(&fds[i]);
    }
    if (rc != 0) {
        (void)close(fds[0]);
        (void)close(fds[1]);
    }
    return rc;
}
