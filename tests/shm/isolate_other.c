#include "shm/isolate.h"
#include "support/test.h"

#include <stdlib.h>

void isolate_names(void)
{
    if (layer_has("shm-recovery") && getenv("FABOSD_TEST_DISPOSABLE") == NULL)
        test_skip("cleaning needs a disposable machine");
}

void isolate_tmpfs(size_t size)
{
    (void)size;
    test_skip("needs a mount namespace");
}
