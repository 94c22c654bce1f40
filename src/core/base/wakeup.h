/* The wakeup object, for embedding. */
#ifndef FABOSD_CORE_BASE_WAKEUP_H
#define FABOSD_CORE_BASE_WAKEUP_H

#include <fabosd.h>

/* Filled by fabosd__wakeup_open_ends(). */
struct fabosd_wakeup {
    int fds[2];
};

void fabosd__wakeup_release(struct fabosd_wakeup *wakeup);

#endif
