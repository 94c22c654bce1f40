/* A program with the hooks linked in, and another free() in front of them. */
#include "support/test.h"

#include <stdlib.h>

#ifndef SANITIZED
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is reserved */
__attribute__((visibility("default"))) void free(void *block)
{
    (void)block;
}
#endif

TEST(hooks_behind_another_free_are_refused)
{
    struct fabosd_memmon *mon = NULL;
    CHECK_EQ(fabosd_memmon_open(&mon, &(struct fabosd_memmon_opts){.backend = FABOSD_MEMMON_HOOKS}),
             -ENOTSUP);
}
