#include "core/base/sys.h"
#include "core/base/util.h"

#include <sys/random.h>
#include <unistd.h>

int fabosd__entropy(void *buf, size_t size)
{
    return fabosd__check(getentropy(buf, size));
}
