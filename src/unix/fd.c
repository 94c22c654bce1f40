#include "core/util.h"

#include <fcntl.h>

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
