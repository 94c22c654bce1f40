/* Each test has the machine's names to itself on the model, and in the guest of scripts/matrix. */
#include "freebsd/shm_objects.h"
#include "shm/isolate.h"
#include "support/test.h"

#include <stdlib.h>

void isolate_names(void)
{
    if (getenv("FREEBSD_MODEL_ROOT") == NULL && getenv("FABOSD_TEST_DISPOSABLE") == NULL)
        test_skip("cleaning needs a disposable machine");
}

void isolate_tmpfs(size_t size)
{
    (void)size;
    test_skip("FreeBSD's shared memory is no tmpfs");
}

void check_tmpfs_empty(void)
{
    CHECK_EQ(each_shm_object("/", NULL), 0);
}
