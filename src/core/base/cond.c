/* Condition variables on the monotonic clock. */
#include "core/base/clock.h"
#include "core/base/sys.h"
#include "core/base/util.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct fabosd_cond {
    pthread_cond_t cond;
    atomic_uint signals; /* tells a signal from a spurious return */
    pid_t opener;
};

int fabosd_cond_open(struct fabosd_cond **out)
{
    struct fabosd_cond *cond = calloc(1, sizeof *cond);
    if (cond == NULL)
        return -ENOMEM;
    const int rc = fabosd__cond_init(&cond->cond);
    if (rc != 0) {
        free(cond);
        return rc;
    }
    cond->opener = getpid();
    *out = cond;
    return 0;
}

void fabosd_cond_close(struct fabosd_cond *cond)
{
    /* In a forked child, destroying would wait for the parent's waiters, forever. */
    if (cond != NULL && cond->opener == getpid())
        (void)pthread_cond_destroy(&cond->cond);
    free(cond);
}

int fabosd_cond_wait(struct fabosd_cond *cond, pthread_mutex_t *mutex, int64_t timeout_ns)
{
    const int64_t deadline = fabosd__deadline(timeout_ns);
    const unsigned signals = atomic_load(&cond->signals);
    while (atomic_load(&cond->signals) == signals) {
        if (fabosd__time_left(deadline) == 0)
            return -ETIMEDOUT;
        const int rc = deadline == FABOSD__NEVER
                           ? -pthread_cond_wait(&cond->cond, mutex)
                           : fabosd__cond_wait_until(&cond->cond, mutex, deadline);
        if (rc != 0 && rc != -ETIMEDOUT)
            return rc;
    }
    return 0;
}

void fabosd_cond_signal(struct fabosd_cond *cond)
{
    atomic_fetch_add(&cond->signals, 1);
    (void)pthread_cond_signal(&cond->cond);
}

void fabosd_cond_broadcast(struct fabosd_cond *cond)
{
    atomic_fetch_add(&cond->signals, 1);
    (void)pthread_cond_broadcast(&cond->cond);
}
