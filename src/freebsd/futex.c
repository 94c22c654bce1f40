/* Sleeping on a word with _umtx_op(2). */
#include "core/base/clock.h"
#include "core/base/util.h"
#include "core/shm/sys.h"

#include <sys/umtx.h>

int fabosd__futex_wait(uint32_t *word, uint32_t expected, int64_t timeout_ns)
{
    /* A bare timespec would count on the wall clock. */
    struct _umtx_time timeout = {._timeout = fabosd__timespec(timeout_ns),
                                 ._clockid = CLOCK_MONOTONIC};
    const int rc = fabosd__check(_umtx_op(word, UMTX_OP_WAIT_UINT, expected,
                                          fabosd__pointer_to(sizeof timeout),
                                          timeout_ns < 0 ? NULL : &timeout));
    return rc == -EINTR || rc == -ETIMEDOUT ? 0 : rc;
}

int fabosd__futex_wake(uint32_t *word)
{
    return fabosd__check(_umtx_op(word, UMTX_OP_WAKE, INT32_MAX, NULL, NULL));
}
