/* What src/unix offers to the other OS directories. */
#ifndef FABOSD_UNIX_H
#define FABOSD_UNIX_H

#include "core/sys.h"

/* False if the object behind `fd` can plainly not be backed for `length` bytes: they exceed the
 * free space of its file system, or the machine's memory. */
bool fabosd__shm_may_fit(int fd, off_t length);

#endif
