#include "core/base/fd.h"
#include "core/base/util.h"

#include <fcntl.h>
#include <unistd.h>

int fabosd_fd_set_blocking(int fd, bool blocking, bool *was_blocking)
{
    const int flags = fcntl(fd, F_GETFL);
    if (flags < 0)
        return fabosd__errno();
    const bool was = !(flags & O_NONBLOCK);
    if (was != blocking && fcntl(fd, F_SETFL, flags ^ O_NONBLOCK) < 0)
        return fabosd__errno();
    if (was_blocking != NULL)
        *was_blocking = was;
    return 0;
}

int fabosd__fd_avoid_stdio(int *fd)
{
    if (*fd > STDERR_FILENO)
        return 0;
    const int moved = fcntl(*fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (moved < 0)
        return errno == EINVAL ? -EMFILE : fabosd__errno(); /* EINVAL: the limit is that low */
    (void)close(*fd);
    *fd = moved;
    return 0;
}

int fabosd__fd_adopt(int result)
{
    if (result < 0)
        return fabosd__errno();
    const int rc = fabosd__fd_avoid_stdio(&result);
    if (rc == 0)
        return result;
    (void)close(result);
    return rc;
}
