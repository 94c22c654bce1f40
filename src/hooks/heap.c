#include "hooks/heap.h"

#include "hooks/marks.h"
#include "hooks/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */

/* Not every libc has these yet. */
void free_sized(void *block, size_t size);
void free_aligned_sized(void *block, size_t alignment, size_t size);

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

__attribute__((constructor)) static void leave_early_stage(void)
{
    free_function *early = free_early;
    if (next_free() != NULL)
        (void)atomic_compare_exchange_strong(&free_now, &early, next_free());
}

/* The object that has the next definition of a name, or NULL. */
static void *object_with(const char *name)
{
    Dl_info info;
    return dladdr(dlsym(RTLD_NEXT, name), &info) != 0 ? info.dli_fbase : NULL;
}

bool heap_start(void)
{
    if (size_of == NULL) {
        static any_function *_Atomic found;
        /* One allocator's size function would crash on another's blocks. */
        if (next_free() == NULL || look_up(&found, "malloc_usable_size") == NULL ||
            object_with("malloc_usable_size") != object_with("malloc"))
            return false;
        size_of = (size_function *)found;
    }
    free_now = free_watching;
    return true;
}

EXPORT void free(void *block)
{
    free_now(block);
}

EXPORT void free_sized(void *block, size_t size)
{
    (void)size;
    free_now(block);
}

EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment;
    (void)size;
    free_now(block);
}

EXPORT void *realloc(void *block, size_t size)
{
    release_block(block);
    return CALL_NEXT(realloc, NULL, block, size);
}

EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    return realloc(block, total);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
