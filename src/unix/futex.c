/* POSIX cannot sleep on a word, so this looks at it after ever longer pauses. */
#include "core/base/clock.h"
#include "core/shm/sys.h"

/* NOLINTBEGIN(readability-non-const-parameter): the seam fixes the signatures */
int fabosd__futex_wait(uint32_t *word, uint32_t expected, int64_t timeout_ns)
{
    struct fabosd__backoff backoff = {.deadline = fabosd__deadline(timeout_ns)};
    while (__atomic_load_n(word, __ATOMIC_SEQ_CST) == expected && fabosd__backoff(&backoff))
        continue;
    return 0;
}

int fabosd__futex_wake(uint32_t *word)
{
    (void)word;
    return 0;
}
/* NOLINTEND(readability-non-const-parameter) */
