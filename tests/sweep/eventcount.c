/* Event counts. */
#include "sweep/sweep.h"

/* A wait that runs out is the undisturbed result. */
static int times_out(int rc)
{
    return rc == -ETIMEDOUT ? 0 : rc;
}

TEST(eventcount)
{
    while (sweep_next()) {
        struct fabosd_eventcount count = {0};
        const uint32_t seen = fabosd_eventcount_read(&count);
        CHECK_OK(TRY(times_out(fabosd_eventcount_wait(&count, seen, FABOSD_MSEC(1)))));
        TRY_VOID(fabosd_eventcount_signal(&count));
        CHECK_OK(TRY(fabosd_eventcount_wait(&count, seen, FABOSD_FOREVER)));
    }
}
