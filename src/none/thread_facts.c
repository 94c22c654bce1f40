/* For an OS that cannot list threads. */
#include "core/bind/sys.h"

#include <errno.h>

int fabosd__thread_facts(struct fabosd_thread_info **out, pid_t pid)
{
    (void)out;
    (void)pid;
    return -ENOSYS;
}
