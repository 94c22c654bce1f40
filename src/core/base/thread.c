#include "core/base/thread.h"
#include "core/base/sys.h"
#include "core/base/util.h"

#include <signal.h>

/* Added to every stack for libc's own frames and records, and for a signal frame. It also reaches
 * every system's minimum. */
#define HEADROOM ((size_t)128 << 10)

/* Blocking a signal that a fault raises would kill the process without running its handler. */
static void block_signals(sigset_t *old)
{
    static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t blocked;
    (void)sigfillset(&blocked);
    for (size_t i = 0; i < FABOSD__COUNT(faults); i++)
        (void)sigdelset(&blocked, faults[i]);
    (void)pthread_sigmask(SIG_BLOCK, &blocked, old);
}

int fabosd__thread_start(pthread_t *out, void *(*run)(void *arg), void *arg, size_t stack_size)
{
    const size_t extra = HEADROOM + fabosd__thread_locals_on_stack();
    if (stack_size > PTRDIFF_MAX ||
        fabosd__round_up(&stack_size, stack_size + extra, fabosd_page_size()) != 0)
        return -EINVAL;

    pthread_attr_t attributes;
    int rc = -pthread_attr_init(&attributes);
    if (rc != 0)
        return rc;
    rc = -pthread_attr_setstacksize(&attributes, stack_size);
    if (rc == 0) {
        sigset_t old_mask;
        block_signals(&old_mask);
        rc = -pthread_create(out, &attributes, run, arg);
        (void)pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    }
    (void)pthread_attr_destroy(&attributes);
    return rc;
}
