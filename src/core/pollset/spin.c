#include "core/pollset/spin.h"
#include "core/base/log.h"
#include "core/base/util.h"

/* In empty waits in a row. Arming costs as much as ten of them, and a new doorbell hundreds. */
enum {
    ARM_AFTER = 64,
    REPLACE_AFTER = 64 * ARM_AFTER
};

int fabosd__pollset_start_spinning(struct fabosd_pollset *set)
{
    const bool is_news = atomic_load(&set->spins) || !set->wants_doorbell;
    int rc = -ENOSYS;
    if (set->ops->arm != NULL) {
        fabosd__pollset_lock(set);
        rc = set->ops->arm(set->poller, &set->doorbell, true);
        fabosd__pollset_unlock(set);
    }
    set->empty_waits = 0;
    set->wants_doorbell = rc == 0 || fabosd__is_shortage(rc) || rc == -EAGAIN;
    atomic_store(&set->spins, rc == 0);
    if (rc != 0 && is_news)
        fabosd__log(FABOSD_LOG_INFO, rc, "FABOSD_POLLSET_SPIN: idle waits make a system call");
    return rc;
}

void fabosd__pollset_note_empty_wait(struct fabosd_pollset *set)
{
    if (++set->empty_waits % ARM_AFTER != 0)
        return;
    fabosd__pollset_lock(set);
    const int rc = set->ops->arm(set->poller, &set->doorbell, false);
    fabosd__pollset_unlock(set);
    if (rc == 0)
        set->empty_waits = 0;
    else if (set->empty_waits == REPLACE_AFTER)
        (void)fabosd__pollset_start_spinning(set);
}

bool fabosd_pollset_spins(const struct fabosd_pollset *set)
{
    return atomic_load(&set->spins);
}
