/* For an OS that cannot reach the memory of a running process. */
#include "core/peer/sys.h"

#include <errno.h>

ssize_t fabosd__process_copy(pid_t pid, struct fabosd__pieces local, struct fabosd__pieces remote,
                             bool writing)
{
    (void)pid;
    (void)local;
    (void)remote;
    (void)writing;
    return -ENOSYS;
}

int fabosd__process_probe(pid_t pid, const char **why)
{
    (void)pid;
    *why = "this OS has no call for it";
    return -ENOSYS;
}
