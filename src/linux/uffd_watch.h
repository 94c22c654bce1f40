/* Registering watched memory with the userfaultfd. */
#ifndef FABOSD_LINUX_UFFD_WATCH_H
#define FABOSD_LINUX_UFFD_WATCH_H

#include <stdint.h>

/* Registers every mapping that holds part of the range, each as a whole. */
int fabosd__uffd_watch(uintptr_t start, uintptr_t end, uint32_t flags);

/* Forgets which mappings were registered. No watch may be running. */
void fabosd__uffd_forget(void);

/* Makes the two calls above safe in a forked child. */
void fabosd__uffd_watch_forked(void);

#endif
