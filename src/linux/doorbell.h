/* The doorbell of an epoll instance, made of Linux AIO. One thread at a time makes these calls. */
#ifndef FABOSD_LINUX_DOORBELL_H
#define FABOSD_LINUX_DOORBELL_H

#include "core/base/wakeup.h"
#include "core/pollset/sys.h"

/* A valve is a further epoll instance, through which the set's events reach the doorbell. */
struct fabosd__valve {
    int fd;
    enum fabosd__valve_state {
        FABOSD__DETACHED,
        FABOSD__SHUT, /* it watches the set's instance, but for no events */
        FABOSD__OPEN
    } state;
};

struct fabosd__bell {
    struct fabosd__ring *ring;   /* NULL if there is no bell; then the rest means nothing */
    pid_t owner;                 /* a forked child may have a ring of its own at that address */
    struct fabosd_wakeup wakeup; /* watched by the instance, and not ours to close */
    struct fabosd__valve valves[2];
    unsigned latest;   /* the valve of the latest request */
    bool submitted;    /* that request's completion has not been taken */
    bool rang_at_once; /* it came as the valve was opened, so perhaps from no writer */
};

/* Makes a bell for an instance that watches `wake_fd`, and proves that the kernel rings it in time.
 * Errors: -ENOSYS if it does not, or is older than 4.19; those of fabosd__ring_take(); shortages.
 */
int fabosd__bell_open(struct fabosd__bell *bell, int epoll_fd, int wake_fd);

/* The poller's `arm`. */
int fabosd__bell_arm(struct fabosd__bell *bell, int epoll_fd, struct fabosd__doorbell *out);

/* The rest may also be called if there is no bell. */

/* Lets go of the instance. The next arming may name another. */
void fabosd__bell_detach(struct fabosd__bell *bell, int epoll_fd);

/* Harmless in a forked child. */
void fabosd__bell_close(struct fabosd__bell *bell, int epoll_fd);

static inline bool fabosd__bell_owns(const struct fabosd__bell *bell, int fd)
{
    return bell->ring != NULL && (fd == bell->valves[0].fd || fd == bell->valves[1].fd);
}

#endif
