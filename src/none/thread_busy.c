/* For an OS that lists a new thread as soon as it has its binding. */
#include "core/bind/sys.h"

int64_t fabosd__thread_busy_ns(pid_t pid, pid_t tid)
{
    (void)pid;
    (void)tid;
    return -1;
}
