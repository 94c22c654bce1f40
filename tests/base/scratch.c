#include "base/scratch.h"

#include <stdlib.h>
#include <unistd.h>

static char path[] = "/tmp/fabosd-test-XXXXXX";

static void remove_file(void)
{
    (void)unlink(path);
}

const char *scratch_file(const void *data, size_t size)
{
    static int fd = -1;
    if (fd < 0) {
        fd = mkstemp(path);
        CHECK(fd >= 0 && atexit(remove_file) == 0);
    }
    CHECK_OK(ftruncate(fd, 0));
    CHECK_EQ(pwrite(fd, data, size, 0), size);
    return path;
}
