/* Locks and condition variables. Part of <fabosd.h>. */
#ifndef FABOSD_SYNC_H
#define FABOSD_SYNC_H

/* A caller's lock, for an object to use in place of its own mutex. The object takes and releases
 * it, never holds it while sleeping, and must be called without it. */
struct fabosd_lock {
    void (*lock)(void *arg);
    void (*unlock)(void *arg);
    void (*assert_locked)(void *arg); /* or NULL; called where the object relies on the lock */
    void *arg;
};

/* Bundles a mutex, which must outlive every user of the bundle. */
struct fabosd_lock fabosd_lock_from_mutex(pthread_mutex_t *mutex);

/* A condition variable whose timed wait ignores steps of the wall clock. */
struct fabosd_cond;

/* Makes one, and ends one on which nobody waits. Errors: -ENOMEM, -EAGAIN. */
int fabosd_cond_open(struct fabosd_cond **out);
void fabosd_cond_close(struct fabosd_cond *cond);

/* Releases `mutex`, sleeps, and takes it again. Returns 0 only if there was a signal or broadcast
 * meanwhile (maybe for another waiter, so check the predicate), else -ETIMEDOUT. */
int fabosd_cond_wait(struct fabosd_cond *cond, pthread_mutex_t *mutex, int64_t timeout_ns);

/* Wake at least one waiter, or all. The caller may hold the mutex or not. */
void fabosd_cond_signal(struct fabosd_cond *cond);
void fabosd_cond_broadcast(struct fabosd_cond *cond);

#endif
