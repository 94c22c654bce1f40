/* POSIX has no way to name or list threads. */
#include "core/sys.h"

#include <errno.h>

int fabosd__thread_facts(struct fabosd_thread_info **out, pid_t pid)
{
    (void)out;
    (void)pid;
    return -ENOSYS;
}

int fabosd__thread_name(const char *name)
{
    (void)name;
    return -ENOSYS;
}
