/* For an OS that cannot name threads. */
#include "core/bind/sys.h"

#include <errno.h>

int fabosd__thread_name(const char *name)
{
    (void)name;
    return -ENOSYS;
}
