#include "core/pollset/spin.h"
#include "core/base/log.h"
#include "core/base/util.h"

enum {
    ARMING_COST = 9,    /* in empty waits, and so the length of a long lull */
    RETRY_AFTER = 4096, /* empty waits, when arming has failed for a shortage */
    STEADY_AFTER = 8,   /* long lulls in a row */
    REST_AFTER = 4096   /* busy waits */
};

static int log_refusal(int rc)
{
    return fabosd__log(FABOSD_LOG_INFO, rc, "FABOSD_POLLSET_SPIN: idle waits make a system call");
}

int fabosd__pollset_start_spinning(struct fabosd_pollset *set)
{
    fabosd__pollset_lock(set);
    int rc = set->ops->open_doorbell != NULL ? set->ops->open_doorbell(set->poller) : -ENOSYS;
    if (rc == 0)
        rc = set->ops->arm(set->poller, &set->spin.bell);
    fabosd__pollset_unlock(set);
    if (rc != 0)
        return log_refusal(rc);
    set->spin.enabled = set->spin.armed = true;
    atomic_store(&set->spins, true);
    return 0;
}

void fabosd__pollset_arm(struct fabosd_pollset *set)
{
    struct fabosd__spin *spin = &set->spin;
    fabosd__pollset_lock(set);
    const int rc = set->ops->arm(set->poller, &spin->bell);
    fabosd__pollset_unlock(set);
    spin->armed = rc == 0;
    spin->busy_waits = 0;
    if (rc != 0) {
        spin->enabled = fabosd__is_shortage(rc) || rc == -EAGAIN;
        spin->trusted = false;
        spin->arm_after = spin->empty_waits + RETRY_AFTER;
    }
    if (atomic_load(&set->spins) == spin->armed)
        return;
    atomic_store(&set->spins, spin->armed);
    if (rc != 0)
        (void)log_refusal(rc);
}

/* The last lull is the guess at the next. If it was short, we first spend as much on empty waits as
 * arming would cost. If it was long, one empty wait tells that a burst of events is over, and where
 * events have been coming singly, even that one is saved. */
void fabosd__pollset_note_busy_wait(struct fabosd_pollset *set)
{
    struct fabosd__spin *spin = &set->spin;
    if (spin->empty_waits >= ARMING_COST) {
        spin->long_lulls += spin->long_lulls < STEADY_AFTER;
        spin->arm_after = spin->long_lulls < STEADY_AFTER;
    } else {
        spin->long_lulls = 0;
        if (spin->empty_waits > 0 || spin->arm_after == 0)
            spin->arm_after = spin->empty_waits > 0 ? ARMING_COST : 1;
    }
    spin->empty_waits = 0;
    if (!spin->armed && ++spin->busy_waits == REST_AFTER) {
        fabosd__pollset_lock(set);
        set->ops->rest_doorbell(set->poller);
        fabosd__pollset_unlock(set);
    }
}

bool fabosd_pollset_spins(const struct fabosd_pollset *set)
{
    return atomic_load(&set->spins);
}
