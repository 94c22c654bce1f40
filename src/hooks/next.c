#include "hooks/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>

/* musl allocates no thread's storage late, and its dlopen() would refuse this model. */
#if defined __GLIBC__ || defined __FreeBSD__
#define NEVER_ALLOCATED __attribute__((tls_model("initial-exec")))
#else
#define NEVER_ALLOCATED
#endif

#ifdef FABOSD_FIRST_GLIBC
#include <link.h>
#include <string.h>

static const struct link_map *object_of(const void *symbol)
{
    Dl_info info;
    void *object = NULL;
    return dladdr1(symbol, &info, &object, RTLD_DL_LINKMAP) != 0 ? object : NULL;
}

/* dlsym() overlooks a definition that has no default version, as those of glibc's malloc checker.
 * dlvsym() overlooks one without any version, as those of other allocators. A program's own call
 * takes whichever comes first. */
void *next_definition(const char *name)
{
    void *plain = dlsym(RTLD_NEXT, name);
    if (strcmp(name, "free") != 0 && strstr(name, "alloc") == NULL)
        return plain;
    void *versioned = dlvsym(RTLD_NEXT, name, FABOSD_FIRST_GLIBC);
    const struct link_map *const with_plain = object_of(plain);
    for (const struct link_map *at = object_of(versioned); at != NULL; at = at->l_next) {
        if (at->l_next == with_plain)
            return versioned;
    }
    return plain;
}
#else
void *next_definition(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}
#endif

any_function *look_up(any_function *_Atomic *place, const char *name)
{
    static _Thread_local volatile bool looking NEVER_ALLOCATED;
    const int saved = errno;
    union {
        void *object;
        any_function *function;
    } found = {NULL};

    if (!looking) {
        looking = true;
        found.object = next_definition(name);
        *place = found.function;
        looking = false;
    }
    errno = found.object != NULL ? saved : ENOMEM;
    return found.function;
}
