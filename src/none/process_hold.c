/* For an OS that has no other hold on a process than watching it. */
#include "core/peer/sys.h"

#include <errno.h>

int fabosd__process_hold(pid_t pid)
{
    (void)pid;
    return -ENOSYS;
}

int fabosd__process_lives(int fd)
{
    (void)fd;
    return -ENOSYS;
}
