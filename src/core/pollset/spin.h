/* Deciding when a spinning pollset arms its doorbell. */
#ifndef FABOSD_CORE_POLLSET_SPIN_H
#define FABOSD_CORE_POLLSET_SPIN_H

#include "core/pollset/set.h"

/* Makes a doorbell for the calling thread and arms it. The caller is the opener or the waiter. */
int fabosd__pollset_start_spinning(struct fabosd_pollset *set);

/* For the waiter of a set that wants a doorbell, after a wait of timeout 0 that found nothing. */
void fabosd__pollset_note_empty_wait(struct fabosd_pollset *set);

#endif
