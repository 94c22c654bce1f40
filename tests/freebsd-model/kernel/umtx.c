/* Sleeping on a word. Unlike with a futex, a word that has changed already is no error. */
#include "model.h"

#include <linux/futex.h>
#include <sys/umtx.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
int _umtx_op(void *word, int operation, unsigned long value, void *size, void *timeout)
{
    if (operation == UMTX_OP_WAKE)
        return syscall(SYS_futex, word, FUTEX_WAKE, value) < 0 ? -1 : 0;
    const struct _umtx_time *time = timeout;
    MODELLED(operation == UMTX_OP_WAIT_UINT);
    MODELLED(time == NULL || ((size_t)size == sizeof *time && time->_flags == 0 &&
                              time->_clockid == CLOCK_MONOTONIC));
    const long rc = syscall(SYS_futex, word, FUTEX_WAIT, value, time ? &time->_timeout : NULL);
    return rc < 0 && errno != EAGAIN ? -1 : 0;
}
