/* The AIO contexts behind doorbells. A context's name is the address of its ring of completions.
 * Destroying one takes tens of milliseconds, so those that are free are kept for the next set. */
#ifndef FABOSD_LINUX_DOORBELL_RINGS_H
#define FABOSD_LINUX_DOORBELL_RINGS_H

#include "linux/abi.h"

#include <stdatomic.h>
#include <stdbool.h>

/* The kernel's headers do not export this layout, but libaio and fio have long read it, and `magic`
 * and `incompat_features` vouch for it. */
struct fabosd__ring {
    uint32_t id, nr;
    atomic_uint head, tail; /* the kernel adds at the tail, and we take from the head */
    uint32_t magic, compat_features, incompat_features, header_length;
    struct fabosd__io_event events[];
};

/* Gives a context with room for one request and none under way.
 * Errors: -EAGAIN at fs.aio-max-nr; -ENOSYS; -EPERM or -EACCES where AIO is denied; -ENOMEM. */
int fabosd__ring_take(struct fabosd__ring **out);

/* False once AIO is denied. Also false in a forked child, which inherits neither contexts nor
 * rings, but can have its parent's pid in another PID namespace. */
bool fabosd__ring_is_usable(const struct fabosd__ring *ring);

/* Takes back a context of ours that has no request under way. */
void fabosd__ring_keep(struct fabosd__ring *ring);

/* Gets rid of the context at that address, if there is one. That is slow. */
void fabosd__ring_destroy(struct fabosd__ring *ring);

#endif
