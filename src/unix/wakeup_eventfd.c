#include "core/base/fd.h"
#include "core/base/sys.h"

#include <sys/eventfd.h>

int fabosd__wakeup_open_ends(int fds[2])
{
    const int fd = fabosd__fd_adopt(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (fd < 0)
        return fd;
    fds[0] = fds[1] = fd;
    return 0;
}
