/* The userfaultfd and its events. A mapping takes only one userfaultfd, so all monitors use the
 * same one, with one reader thread and one ring of releases. */
#ifndef FABOSD_LINUX_UFFD_READER_H
#define FABOSD_LINUX_UFFD_READER_H

#include "core/memmon/sys.h"

/* Twice the number of events in the ring so far, plus one while the next is being read. */
extern _Atomic uint64_t fabosd__uffd_generation;

/* Starts the reader, and proves that releases show, also while they are in flight. */
int fabosd__uffd_start(const char **why);

/* Ends the reader and every registration. Releases in flight go on their way. */
void fabosd__uffd_stop(void);

/* The same in a forked child, which has only the descriptors. */
void fabosd__uffd_abandon(void);

/* Has the kernel send events for whole pages. Pages that it does this for already stay as they
 * are; otherwise it splits mappings at both ends. */
int fabosd__uffd_register(uintptr_t start, uintptr_t end);

/* As `settle` and `collect` of the seam. `unmapped_only` leaves out what madvise() dropped. */
int fabosd__uffd_settle(void);
void fabosd__uffd_collect(uint64_t *cursor, bool unmapped_only, fabosd__release_visit *visit,
                          void *arg);

#endif
