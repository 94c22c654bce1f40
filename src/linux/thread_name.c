#include "core/base/util.h"
#include "core/bind/sys.h"

#include <sys/prctl.h>

int fabosd__thread_name(const char *name)
{
    return fabosd__check(prctl(PR_SET_NAME, name, 0L, 0L, 0L));
}
