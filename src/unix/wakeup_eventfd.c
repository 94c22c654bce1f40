#include "core/base/sys.h"
#include "core/base/util.h"

#include <sys/eventfd.h>

int fabosd__wakeup_open_ends(int fds[2])
{
    const int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fd < 0)
        return fabosd__errno();
    fds[0] = fds[1] = fd;
    return 0;
}
