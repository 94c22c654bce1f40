/* For an OS that does not tell which threads a process has. */
#include "core/bind/sys.h"

#include <errno.h>

int fabosd__thread_ids(pid_t **out, pid_t pid)
{
    (void)out;
    (void)pid;
    return -ENOSYS;
}

pid_t fabosd__own_tid(void)
{
    return -ENOSYS;
}
