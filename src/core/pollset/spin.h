/* Deciding when a spinning pollset arms its doorbell, and when it relies on it. Only the opener and
 * then the waiter make these calls. */
#ifndef FABOSD_CORE_POLLSET_SPIN_H
#define FABOSD_CORE_POLLSET_SPIN_H

#include "core/pollset/set.h"

/* Makes the doorbell and arms it. */
int fabosd__pollset_start_spinning(struct fabosd_pollset *set);

void fabosd__pollset_arm(struct fabosd_pollset *set);

/* Learns from a wait that had events or could block. */
void fabosd__pollset_note_busy_wait(struct fabosd_pollset *set);

static inline bool fabosd__is_silent(const struct fabosd__doorbell *bell)
{
    return atomic_load_explicit(bell->count, memory_order_acquire) == bell->silent_count;
}

/* True if a wait of timeout 0 would find nothing, and then it counts as one. */
static inline bool fabosd__spin_skips_wait(struct fabosd_pollset *set)
{
    struct fabosd__spin *spin = &set->spin;
    if (!spin->trusted || !fabosd__is_silent(&spin->bell) ||
        (atomic_load_explicit(&set->state, memory_order_relaxed) &
         (FABOSD__WOKEN | FABOSD__CHANGED)) != 0)
        return false;
    spin->empty_waits++;
    return true;
}

/* These two surround each wait that asks the poller, in a set that has a doorbell. */

static inline void fabosd__spin_before_wait(struct fabosd_pollset *set, int64_t timeout_ns)
{
    struct fabosd__spin *spin = &set->spin;
    if ((atomic_load(&set->state) & FABOSD__CHANGED) != 0) {
        atomic_fetch_and(&set->state, ~(unsigned)FABOSD__CHANGED);
        spin->armed = false;
    }
    if (timeout_ns == 0 && !spin->armed && spin->empty_waits >= spin->arm_after)
        fabosd__pollset_arm(set);
}

static inline void fabosd__spin_after_wait(struct fabosd_pollset *set, bool was_empty)
{
    struct fabosd__spin *spin = &set->spin;
    spin->armed = spin->armed && fabosd__is_silent(&spin->bell);
    spin->trusted = spin->armed && was_empty;
    if (was_empty)
        spin->empty_waits++;
    else
        fabosd__pollset_note_busy_wait(set);
}

#endif
