/* A descriptor that is readable from a signal until the next drain. */
#include "core/base/wakeup.h"
#include "core/base/sys.h"
#include "core/base/util.h"

#include <stdlib.h>
#include <unistd.h>

int fabosd_wakeup_open(struct fabosd_wakeup **out)
{
    struct fabosd_wakeup *wakeup = malloc(sizeof *wakeup);
    if (wakeup == NULL)
        return -ENOMEM;
    const int rc = fabosd__wakeup_open_ends(wakeup->fds);
    if (rc == 0)
        *out = wakeup;
    else
        free(wakeup);
    return rc;
}

void fabosd__wakeup_release(struct fabosd_wakeup *wakeup)
{
    (void)close(wakeup->fds[0]);
    if (wakeup->fds[1] != wakeup->fds[0])
        (void)close(wakeup->fds[1]);
}

void fabosd_wakeup_close(struct fabosd_wakeup *wakeup)
{
    if (wakeup != NULL)
        fabosd__wakeup_release(wakeup);
    free(wakeup);
}

int fabosd_wakeup_fd(const struct fabosd_wakeup *wakeup)
{
    return wakeup->fds[0];
}

int fabosd_wakeup_signal(struct fabosd_wakeup *wakeup)
{
    const int saved_errno = errno;
    const uint64_t one = 1;
    int rc;
    do {
        rc = write(wakeup->fds[1], &one, sizeof one) < 0 ? -errno : 0;
    } while (rc == -EINTR);
    errno = saved_errno;
    return rc == -EAGAIN ? 0 : rc; /* a full pipe is readable already */
}

int fabosd_wakeup_drain(struct fabosd_wakeup *wakeup)
{
    uint64_t signals[64];
    bool any = false;
    for (;;) {
        const ssize_t got = read(wakeup->fds[0], signals, sizeof signals);
        if (got < 0 && errno != EINTR)
            return errno == EAGAIN ? any : fabosd__errno();
        any |= got > 0;
        if (got >= 0 && (size_t)got < sizeof signals)
            return any;
    }
}
