/* For a layer without libfabosd-hooks.so. */
#include "core/memmon/sys.h"

#include <errno.h>

static int open_feed(struct fabosd__release_feed *feed, const char **why)
{
    (void)feed;
    *why = "it is not built in";
    return -ENOSYS;
}

const struct fabosd__memmon_ops fabosd__memmon_hooks = {.open = open_feed};
