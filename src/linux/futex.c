/* Sleeping on a word with futex(2). */
#include "core/base/clock.h"
#include "core/base/util.h"
#include "core/shm/sys.h"
#include "linux/abi.h"

#include <sys/syscall.h>
#include <unistd.h>

int fabosd__futex_wait(uint32_t *word, uint32_t expected, int64_t timeout_ns)
{
    /* This call takes two longs, even where the C library's timespec is wider. */
    const struct timespec time = fabosd__timespec(timeout_ns);
    const long timeout[2] = {(long)time.tv_sec, time.tv_nsec};
    const int rc = fabosd__check((int)syscall(SYS_futex, word, (long)FABOSD__FUTEX_WAIT,
                                              (long)expected, timeout_ns < 0 ? NULL : timeout));
    return rc == -EAGAIN || rc == -EINTR || rc == -ETIMEDOUT ? 0 : rc;
}

int fabosd__futex_wake(uint32_t *word)
{
    return syscall(SYS_futex, word, (long)FABOSD__FUTEX_WAKE, (long)INT32_MAX) < 0 ? fabosd__errno()
                                                                                   : 0;
}
