/* For the layers whose shared memory lives in a file system. */
#ifndef FABOSD_UNIX_SHM_RESERVE_H
#define FABOSD_UNIX_SHM_RESERVE_H

#include "core/shm/sys.h"

/* Returns false if the object behind `fd` can plainly not be backed for `length` bytes: they exceed
 * the free space of its file system, or the machine's memory. */
bool fabosd__shm_may_fit(int fd, off_t length);

#endif
