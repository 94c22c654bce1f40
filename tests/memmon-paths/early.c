/* Calls the wrappers before their library's constructors have run. */
#include "support/test.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

static bool worked;

static void call_early(void)
{
    /* The next dlsym() frees this failure's message, and so enters free() from within free(). */
    const bool failed = dlsym(RTLD_DEFAULT, "no such name") == NULL;
    void *volatile block = malloc(1);
    errno = EDOM;
    free(block);
    block = realloc(NULL, 1);
    void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    worked = failed && block != NULL && page != MAP_FAILED && munmap(page, 1) == 0 && errno == EDOM;
    free(block);
}

__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = call_early;

TEST(wrappers_work_before_their_constructors)
{
    CHECK(worked);
}
