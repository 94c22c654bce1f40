/* The environment, unless it comes from someone less privileged. */
#include "core/base/sys.h"

#include <stdlib.h>
#include <unistd.h>

const char *fabosd__getenv(const char *name)
{
#if defined(FABOSD_HAVE_SECURE_GETENV)
    return secure_getenv(name);
#elif defined(FABOSD_HAVE_ISSETUGID)
    return issetugid() ? NULL : getenv(name);
#else
    return getuid() != geteuid() || getgid() != getegid() ? NULL : getenv(name);
#endif
}
