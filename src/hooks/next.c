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
        found.object = dlsym(RTLD_NEXT, name);
        *place = found.function;
        looking = false;
    }
    errno = found.object != NULL ? saved : ENOMEM;
    return found.function;
}
