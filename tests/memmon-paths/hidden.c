/* A program with the hooks linked in, and another allocator in front of them. */
#include "support/test.h"

#include <dlfcn.h>
#include <stdlib.h>

#ifndef SANITIZED
/* Stands for a block of that allocator, on which any other would crash. */
static char arena[64];
static void *volatile block_of_ours = arena + 33;
static volatile int calls;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
__attribute__((visibility("default"))) void free(void *block)
{
    calls += block == block_of_ours;
}

__attribute__((visibility("default"))) void *realloc(void *block, size_t size)
{
    if (block == block_of_ours) {
        calls++;
        return block;
    }
    void *(*next)(void *, size_t);
    *(void **)&next = dlsym(RTLD_NEXT, "realloc");
    return next(block, size);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#endif

TEST(hooks_behind_another_free_are_refused_and_leave_its_blocks_alone)
{
    struct fabosd_memmon *mon = NULL;
    CHECK_EQ(fabosd_memmon_open(&mon, &(struct fabosd_memmon_opts){.backend = FABOSD_MEMMON_HOOKS}),
             -ENOTSUP);
#ifndef SANITIZED
    void (*sized)(void *, size_t);
    *(void **)&sized = dlsym(RTLD_DEFAULT, "free_sized");
    if (sized != NULL)
        sized(block_of_ours, 1);
    CHECK(reallocarray(block_of_ours, 1, 1) != NULL);
    CHECK_EQ(calls, 1 + (sized != NULL));
#endif
}
