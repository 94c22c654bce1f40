/* The pollset's state, shared by its three files. */
#ifndef FABOSD_CORE_POLLSET_H
#define FABOSD_CORE_POLLSET_H

#include "core/poll_table.h"
#include "core/wakeup.h"

#include <stdatomic.h>

/* One word holds these, so that a waker and a waiter always agree on which came first. */
enum fabosd__pollset_state {
    FABOSD__WAITING = 1 << 0,  /* a thread is inside wait */
    FABOSD__ASLEEP = 1 << 1,   /* and it may block */
    FABOSD__WOKEN = 1 << 2,    /* a wake has not yet ended a wait */
    FABOSD__NESTED = 1 << 3,   /* another loop may sleep on the nested descriptor */
    FABOSD__SNAPSHOT = 1 << 4, /* or on a snapshot */
};

struct fabosd_pollset {
    atomic_uint state;
    const struct fabosd__poller_ops *ops;
    struct fabosd__poller *poller;
    struct fabosd_wakeup wakeup;

    struct fabosd_lock lock; /* all NULL in a single-threaded set; guards the fields below */
    pthread_mutex_t mutex;
    struct fabosd__poll_table table;
    int nested_fd; /* or -1 */
    /* For a poller that cannot nest: a native set with the same registrations, and our wakeup. */
    struct fabosd_pollset *mirror;
};

static inline void fabosd__pollset_lock(struct fabosd_pollset *set)
{
    if (set->lock.lock != NULL)
        set->lock.lock(set->lock.arg);
}

static inline void fabosd__pollset_unlock(struct fabosd_pollset *set)
{
    if (set->lock.unlock != NULL)
        set->lock.unlock(set->lock.arg);
}

static inline void fabosd__pollset_assert_locked(const struct fabosd_pollset *set)
{
    if (set->lock.assert_locked != NULL)
        set->lock.assert_locked(set->lock.arg);
}

/* Makes an open descriptor's slot ask for `events`, in the poller and the table. Lock held. */
int fabosd__pollset_watch(struct fabosd_pollset *set, int fd, uint32_t events);

#endif
