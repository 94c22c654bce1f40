/* Watching a process with a pidfd. */
#include "core/base/fd.h"
#include "core/peer/sys.h"
#include "linux/abi.h"
#include "linux/linux.h"

#include <unistd.h>

int fabosd__process_watch(pid_t pid)
{
    const int fd = fabosd__fd_adopt((int)syscall(FABOSD__NR_pidfd_open, pid, 0));
    /* By the kernel's version, either stands for the id of a thread or of a process being reaped.
     */
    return fd == -EINVAL || fd == -ENOENT ? -ESRCH : fd;
}

void fabosd__process_unwatch(int fd, bool inherited)
{
    (void)inherited;
    (void)close(fd);
}
