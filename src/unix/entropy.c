#include "core/base/sys.h"
#include "core/base/util.h"

#include <unistd.h>
#ifndef __OpenBSD__
#include <sys/random.h>
#endif

int fabosd__entropy(void *buf, size_t size)
{
    return fabosd__check(getentropy(buf, size));
}
