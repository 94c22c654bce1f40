/* POSIX tells only a parent of a process's death. */
#include "core/peer/sys.h"

#include <errno.h>

int fabosd__process_watch(pid_t pid)
{
    (void)pid;
    return -ENOSYS;
}

void fabosd__process_unwatch(int fd, bool inherited)
{
    (void)fd;
    (void)inherited;
}
