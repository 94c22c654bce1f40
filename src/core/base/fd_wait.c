/* Waiting for one descriptor. */
#include "core/base/clock.h"
#include "core/base/fd.h"
#include "core/base/util.h"

int fabosd__fd_wait(int fd, short events, int64_t deadline)
{
    for (;;) {
        struct pollfd entry = {.fd = fd, .events = events};
        const int64_t left = fabosd__time_left(deadline);
        const int rc = fabosd__check(poll(&entry, 1, fabosd__milliseconds(left)));
        if (rc > 0)
            return entry.revents & POLLNVAL ? -EBADF : entry.revents;
        if (rc < 0 && rc != -EINTR)
            return rc;
        if (rc == 0 && left == 0)
            return -ETIMEDOUT;
    }
}
