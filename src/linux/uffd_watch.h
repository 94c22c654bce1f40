/* Registering watched memory with the userfaultfds. */
#ifndef FABOSD_LINUX_UFFD_WATCH_H
#define FABOSD_LINUX_UFFD_WATCH_H

#include "core/memmon/sys.h"

/* As `watch` and `unwatch` of the seam. */
int fabosd__uffd_watch(struct fabosd__watch *watch, uint32_t flags);
void fabosd__uffd_unwatch(struct fabosd__watch *watch);

/* Forgets what was registered. Neither call above may be running. */
void fabosd__uffd_forget(void);

/* Makes the calls above safe in a forked child. */
void fabosd__uffd_watch_forked(void);

#endif
