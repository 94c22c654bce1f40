/* Hooks that are not in effect must not be trusted. */
#include "support/test.h"

#include <dlfcn.h>

static int open_hooks(void)
{
    struct fabosd_memmon *mon = NULL;
    return fabosd_memmon_open(&mon, &(struct fabosd_memmon_opts){.backend = FABOSD_MEMMON_HOOKS});
}

TEST(hooks_loaded_by_dlopen_are_refused)
{
    CHECK_EQ(open_hooks(), -ENOENT);
    CHECK(dlopen(HOOKS, RTLD_NOW | RTLD_GLOBAL) != NULL);
    CHECK_EQ(open_hooks(), -ENOENT);
}
