#include "hooks/heap.h"

#include "hooks/marks.h"
#include "hooks/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */

DEFINE_NEXT(free)
DEFINE_NEXT(realloc)

typedef size_t size_function(void *block);
typedef void free_function(void *block);

static size_function *_Atomic size_of; /* NULL until someone subscribes */

void release_block(void *block)
{
    size_function *const measure = size_of;
    if (measure != NULL && block != NULL)
        release(block, measure(block));
}

/* A block that dlsym() frees while it looks for free() is lost. */
static void free_early(void *block)
{
    const int saved = errno;
    free_function *const next = next_free();
    errno = saved;
    if (next != NULL)
        next(block);
}

static void free_watching(void *block)
{
    if (block != NULL) {
        const size_t size = size_of(block);
        if (!surely_unmarked(block, size))
            release(block, size);
    }
    ((free_function *)found_free)(block);
}

static free_function *_Atomic free_now = free_early;

/* The object that has the next definition of a name, or NULL. */
static void *object_with(const char *name)
{
    Dl_info info;
    return dladdr(next_definition(name), &info) != 0 ? info.dli_fbase : NULL;
}

/* Found at load time, so that a subscriber need not take the loader's lock. */
static size_function *next_size_of(void)
{
    static any_function *_Atomic found;
    /* One allocator's size function would crash on another's blocks. */
    if (found == NULL && object_with("malloc_usable_size") == object_with("malloc"))
        (void)look_up(&found, "malloc_usable_size");
    return (size_function *)found;
}

__attribute__((constructor)) static void leave_early_stage(void)
{
    free_function *early = free_early;
    if (next_free() != NULL)
        (void)atomic_compare_exchange_strong(&free_now, &early, next_free());
    (void)next_size_of();
}

bool heap_start(void)
{
    if (next_free() == NULL || next_size_of() == NULL)
        return false;
    size_of = next_size_of();
    free_now = free_watching;
    return true;
}

/* reallocarray() and its like are left to libc, whose own call these two. A wrapper could hand the
 * next allocator a block of one that stands in front. */
EXPORT void free(void *block)
{
    free_now(block);
}

EXPORT void *realloc(void *block, size_t size)
{
    release_block(block);
    return CALL_NEXT(realloc, NULL, block, size);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
