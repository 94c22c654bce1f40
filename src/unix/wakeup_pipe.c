#include "core/base/sys.h"
#include "core/base/util.h"

#include <fcntl.h>
#include <unistd.h>

#ifdef FABOSD_HAVE_PIPE2

int fabosd__wakeup_open_ends(int fds[2])
{
    return fabosd__check(pipe2(fds, O_CLOEXEC | O_NONBLOCK));
}

#else /* A fork and exec in another thread can slip in before the flags are set. */

int fabosd__wakeup_open_ends(int fds[2])
{
    if (pipe(fds) != 0)
        return fabosd__errno();
    int rc = 0;
    for (int i = 0; i < 2 && rc == 0; i++) {
        rc = fabosd__check(fcntl(fds[i], F_SETFD, FD_CLOEXEC));
        if (rc == 0)
            rc = fabosd_fd_set_blocking(fds[i], false, NULL);
    }
    if (rc != 0) {
        (void)close(fds[0]);
        (void)close(fds[1]);
    }
    return rc;
}

#endif
