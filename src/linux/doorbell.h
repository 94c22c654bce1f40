/* An io_uring that rings a doorbell when a descriptor becomes readable. */
#ifndef FABOSD_LINUX_DOORBELL_H
#define FABOSD_LINUX_DOORBELL_H

#include "core/pollset/sys.h"

struct fabosd__ring {
    int fd;               /* or -1 */
    char *queues;         /* or NULL */
    void *request;        /* or NULL */
    uint32_t queues_size; /* the rest are offsets into `queues` */
    uint32_t submit_head, submit_tail, flags, done_head, done_tail;
};

#define FABOSD__NO_RING ((struct fabosd__ring){.fd = -1})

/* Opens a ring in the place of FABOSD__NO_RING. It belongs to the calling thread for good.
 * Errors: -ENOSYS before Linux 6.1; -EPERM or -EACCES where it is denied; shortages. */
int fabosd__ring_open(struct fabosd__ring *ring);

/* Leaves FABOSD__NO_RING. Harmless in a forked child. */
void fabosd__ring_close(struct fabosd__ring *ring);

/* Silences the doorbell until `fd` is readable, which may be at once. It forgets any earlier
 * descriptor. -EEXIST if the ring belongs to another thread. */
int fabosd__ring_arm(struct fabosd__ring *ring, int fd, struct fabosd__doorbell *out);

#endif
