/* What the files of src/unix share, and offer to the other OS directories. */
#ifndef FABOSD_UNIX_H
#define FABOSD_UNIX_H

#include "core/sys.h"

/* False if the object behind `fd` can plainly not be backed for `length` bytes: they exceed the
 * free space of its file system, or the machine's memory. */
bool fabosd__shm_may_fit(int fd, off_t length);

/* Each returns a socket that is close-on-exec, non-blocking, and none of 0, 1 and 2. */
int fabosd__socket_open(int family, int type);
int fabosd__socket_accept(int listener);

#endif
