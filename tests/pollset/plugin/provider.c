/* A provider with its own copy of fabosd. It closes one set at once, and one as it is unloaded. */
#include <fabosd.h>

static struct fabosd_pollset *lasting;

__attribute__((visibility("default"))) int provider_start(void);

int provider_start(void)
{
    const struct fabosd_pollset_opts opts = {.flags = FABOSD_POLLSET_REQUIRE_SPIN};
    struct fabosd_pollset *passing = NULL;
    int rc = fabosd_pollset_open(&lasting, &opts);
    if (rc == 0)
        rc = fabosd_pollset_open(&passing, &opts);
    fabosd_pollset_close(passing);
    return rc;
}

__attribute__((destructor)) static void stop(void)
{
    fabosd_pollset_close(lasting);
}
